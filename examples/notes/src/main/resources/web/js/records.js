// Encrypted records on the server. Here a record is {id, label, witness, payload, link, value}.
import { fromHex, toHex, utf8 } from './bytes.js';
import { firstLink, nextLink, witnessOf } from './witness.js';

export class Records {
  #wire;
  #cipher;

  constructor(wire, cipher) {
    this.#wire = wire;
    this.#cipher = cipher;
  }

  async create(label, value) {
    const record = await this.#seal({ label }, firstLink(), value);
    return { ...record, id: await this.#wire.create({ witness: record.witness, payload: record.payload }) };
  }

  /** Reads the records that `known` names, each by {id, label} and the last witness seen, if any. */
  async read(known) {
    const found = await this.#wire.read(known.map(({ id }) => id));
    return Promise.all(found.map((stored, i) => this.open(known[i], stored)));
  }

  /** Verifies and decrypts what the server sent for a known record. */
  async open({ id, label, witness }, stored) {
    const { link, content } = await this.#cipher.open(label, stored, witness);
    return { ...stored, id, label, link, value: JSON.parse(new TextDecoder().decode(content)) };
  }

  /** Writes each [record, value] and deletes records and files, all or none. Returns those written. */
  async commit(updates, doomed = []) {
    const written = await Promise.all(updates.map(([old, value]) => this.#seal(old, nextLink(old.link), value)));
    const deletions = doomed.map(async ({ id, link, lastWitness }) => ({
      id,
      witness: link ? await witnessOf(nextLink(link)) : fromHex(lastWitness),
    }));
    const entries = written.map(({ id, witness, payload }) => ({ id, witness, payload }));
    await this.#wire.write(doomed.length ? 'delete' : 'update', [...entries, ...(await Promise.all(deletions))]);
    return written;
  }

  /**
   * Stores a file, and returns its `listing` and what was `stored`. A file never changes, so its
   * listing carries the witness that deletes it, and nobody has to download it for its secrets.
   */
  async upload(file, onProgress) {
    const label = crypto.randomUUID();
    const link = firstLink();
    const stored = await this.#cipher.seal(label, link, new Uint8Array(await file.arrayBuffer()));
    const lastWitness = toHex(await witnessOf(nextLink(link)));
    const id = await this.#wire.create(stored, onProgress);
    return { stored, listing: { id, label, lastWitness, name: file.name, size: file.size } };
  }

  async download({ id, label }, onProgress) {
    const [stored] = await this.#wire.persist(() => this.#wire.read([id], onProgress));
    return { stored, content: (await this.#cipher.open(label, stored)).content };
  }

  async #seal({ id, label }, link, value) {
    return { id, label, link, value, ...(await this.#cipher.seal(label, link, utf8(JSON.stringify(value)))) };
  }
}
