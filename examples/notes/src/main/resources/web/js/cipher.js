// Seals and opens records, which are {id, label, link, content, witness, payload}. A payload is a nonce,
// then the AES-GCM ciphertext of the chain's secrets and the content. The associated data is the label
// and the witness, so the server cannot pass off one record or version as another. A label stands in
// for the ID, which a record that is being created does not have yet.
import { concatBytes, gcm, managedNonce, utf8ToBytes } from '../lib/libraries.js';
import { SECRETS_LENGTH, ageOf, follows, witnessOf } from './witness.js';

let key;

export function useKey(bytes) {
  key = bytes;
}

export const cipherFor = (label, witness = new Uint8Array()) =>
  managedNonce(gcm)(key, concatBytes(utf8ToBytes(`${label}\n`), witness));

export async function seal({ id, label }, link, content) {
  const witness = witnessOf(link);
  const payload = await cipherFor(label, witness).encrypt(concatBytes(link.secrets, content));
  return { id, label, link, content, witness, payload };
}

/** Verifies and decrypts what the server sent for a record, whose last witness may be known. */
export async function unseal({ id, label, witness: previous }, { witness, payload }) {
  if (previous && !follows(previous, witness)) {
    throw new Error('The server sent a version that does not follow the one before.');
  }
  const plain = await cipherFor(label, witness).decrypt(payload).catch(() => {
    throw new Error('A record cannot be decrypted: the key in this link is wrong, or the record was altered.');
  });
  const link = { age: ageOf(witness), secrets: plain.subarray(0, SECRETS_LENGTH) };
  return { id, label, link, content: plain.subarray(SECRETS_LENGTH), witness, payload };
}
