// Encrypted records on the server. Here a record is {id, label, witness, payload, link, content}.
import { fromHex, toHex } from './bytes.js';
import { firstLink, nextLink, witnessOf } from './witness.js';

export class Records {
  #wire;
  #cipher;

  constructor(wire, cipher) {
    this.#wire = wire;
    this.#cipher = cipher;
  }

  async create(label, content, onProgress) {
    const record = await this.#seal({ label }, firstLink(), content);
    return { ...record, id: await this.#wire.create({ witness: record.witness, payload: record.payload }, onProgress) };
  }

  /** Reads the records that `known` names, each by {id, label} and the last witness seen, if any. */
  async read(known) {
    const found = await this.#wire.read(known.map(({ id }) => id));
    return Promise.all(found.map((stored, i) => this.open(known[i], stored)));
  }

  /** Verifies and decrypts what the server sent for a known record. */
  async open({ id, label, witness }, stored) {
    return { ...stored, id, label, ...(await this.#cipher.open(label, stored, witness)) };
  }

  /** Writes each [record, content] and deletes records and files, all or none. Returns those written. */
  async commit(updates, doomed = []) {
    const written = await Promise.all(updates.map(([old, content]) => this.#seal(old, nextLink(old.link), content)));
    const deletions = doomed.map(async ({ id, link, lastWitness }) => ({
      id,
      witness: link ? await witnessOf(nextLink(link)) : fromHex(lastWitness),
    }));
    const entries = written.map(({ id, witness, payload }) => ({ id, witness, payload }));
    await this.#wire.write(doomed.length ? 'delete' : 'update', [...entries, ...(await Promise.all(deletions))]);
    return written;
  }

  /**
   * Stores a file, and returns its `record` and its `listing`. A file never changes, so its listing
   * carries the witness that deletes it, and nobody has to download it for its secrets.
   */
  async upload(file, onProgress) {
    const record = await this.create(crypto.randomUUID(), new Uint8Array(await file.arrayBuffer()), onProgress);
    const lastWitness = toHex(await witnessOf(nextLink(record.link)));
    return { record, listing: { id: record.id, label: record.label, lastWitness, name: file.name, size: file.size } };
  }

  async download(listing, onProgress) {
    const [stored] = await this.#wire.persist(() => this.#wire.read([listing.id], onProgress));
    return this.open(listing, stored);
  }

  async #seal({ id, label }, link, content) {
    return { id, label, link, content, ...(await this.#cipher.seal(label, link, content)) };
  }
}
