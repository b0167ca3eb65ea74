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
    return { witness, payload: await this.encrypt(concat([link.secrets, content]), label, witness) };
  }

  /** Returns a received record's {link, content}. `previous` is its last witness, if one is known. */
  async open(label, { witness, payload }, previous) {
    if (previous && !(await follows(previous, witness))) {
      throw new Untrusted('The server sent a version that does not follow the one before.');
    }
    const plain = await this.decrypt(payload, label, witness);
    const link = { age: ageOf(witness), secrets: plain.subarray(0, SECRETS_LENGTH) };
    return { link, content: plain.subarray(SECRETS_LENGTH) };
  }

  async encrypt(plain, label, witness) {
    const nonce = random(NONCE);
    return concat([nonce, new Uint8Array(await crypto.subtle.encrypt(gcm(nonce, label, witness), this.#key, plain))]);
  }

  async decrypt(sealed, label, witness) {
    const algorithm = gcm(sealed.subarray(0, NONCE), label, witness);
    const plain = await crypto.subtle.decrypt(algorithm, this.#key, sealed.subarray(NONCE)).catch(() => {
      throw new Untrusted('A record cannot be decrypted: the key in this link is wrong, or the record was altered.');
    });
    return new Uint8Array(plain);
  }
}

const gcm = (iv, label, witness = []) => ({ name: 'AES-GCM', iv, additionalData: concat([utf8(`${label}\n`), witness]) });
