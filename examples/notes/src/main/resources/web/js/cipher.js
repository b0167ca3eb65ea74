// Seals and opens records. A payload is a nonce, then the AES-GCM ciphertext of the chain's secrets
// and the content. The associated data is the record's label and witness, so the server cannot pass
// off one record or version as another. A label stands in for the ID, which a record that is being
// created does not have yet.
import { concat, random, utf8 } from './bytes.js';
import { SECRETS_LENGTH, ageOf, follows, witnessOf } from './witness.js';

const NONCE = 12;

/** The server sent a record that no holder of the key wrote, or took back one that it had sent. */
export class Untrusted extends Error {}

export class Cipher {
  #key;

  static async of(keyBytes) {
    const cipher = new Cipher();
    cipher.#key = await crypto.subtle.importKey('raw', keyBytes, 'AES-GCM', false, ['encrypt', 'decrypt']);
    return cipher;
  }

  /** Returns the {witness, payload} to send. */
  async seal(label, link, content) {
    const witness = await witnessOf(link);
    const nonce = random(NONCE);
    const plain = concat([link.secrets, content]);
    const sealed = await crypto.subtle.encrypt(gcm(nonce, label, witness), this.#key, plain);
    return { witness, payload: concat([nonce, new Uint8Array(sealed)]) };
  }

  /** Returns a received record's {link, content}. `previous` is its last witness, if one is known. */
  async open(label, { witness, payload }, previous) {
    if (previous && !(await follows(previous, witness))) {
      throw new Untrusted('The server sent a version that does not follow the one before.');
    }
    const plain = await crypto.subtle
      .decrypt(gcm(payload.subarray(0, NONCE), label, witness), this.#key, payload.subarray(NONCE))
      .catch(() => {
        throw new Untrusted('A record cannot be decrypted: the key in this link is wrong, or the record was altered.');
      });
    return {
      link: { age: ageOf(witness), secrets: new Uint8Array(plain, 0, SECRETS_LENGTH) },
      content: new Uint8Array(plain, SECRETS_LENGTH),
    };
  }
}

const gcm = (iv, label, witness) => ({ name: 'AES-GCM', iv, additionalData: concat([utf8(`${label}\n`), witness]) });
