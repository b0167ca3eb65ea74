// One window's copy of a notebook's records. The catalog record lists {id, label, files} for each note.
import { fromUtf8, utf8 } from './bytes.js';
import { Note } from './note.js';
import { isOld } from './upgrade.js';
import { ageOf } from './witness.js';

export const CATALOG = 'catalog';
export const catalogOf = (entries) => utf8(JSON.stringify(entries));
const PREVIEW_BYTES = 48;

export class Replica {
  entries = [];
  /** By label. A note that another window has deleted stays here, because it may be typed in again. */
  notes = new Map();
  /** By ID: a summary of each file's record that this window has sent or received. */
  files = new Map();
  #catalog;
  #records;
  #onEdit;

  constructor(id, records, onEdit) {
    this.#catalog = { id, label: CATALOG };
    this.#records = records;
    this.#onEdit = onEdit;
  }

  /** The records as {kind, note, id}, with {age, size, preview} for those that have been seen. */
  get stored() {
    const ofNote = (entry) => [
      { kind: 'Note', note: entry.label, id: entry.id, ...summary(this.recordOf(entry)) },
      ...entry.files.map(({ id }) => ({ kind: 'File', note: entry.label, id, ...this.files.get(id) })),
    ];
    return [{ kind: 'Catalog', id: this.#catalog.id, ...summary(this.#catalog) }, ...this.entries.flatMap(ofNote)];
  }

  note(label, draft) {
    if (!this.notes.has(label)) this.notes.set(label, new Note(label, this.#onEdit, draft));
    return this.notes.get(label);
  }

  entry(label) {
    return this.entries.find((entry) => entry.label === label);
  }

  /** Returns an entry's record if it has been read. An earlier record of the note, or its blank, does not count. */
  recordOf({ id, label }) {
    const record = this.notes.get(label)?.record;
    return record?.id === id && record.content.length ? record : undefined;
  }

  async readAll() {
    await this.read([this.#catalog]).catch((error) => {
      throw error.code === 'not_found' ? new Error('This server has no notebook for this link.') : error;
    });
    if (this.entries.length) await this.read(this.entries.map((entry) => this.recordOf(entry) ?? entry));
  }

  async read(known) {
    this.#adopt(await this.#records.read(known));
  }

  async receive(stored) {
    const records = [this.#catalog, ...this.entries.map((entry) => this.recordOf(entry))];
    const known = records.find((record) => record?.id === stored.id);
    // A read may have overtaken the notification.
    if (known && ageOf(stored.witness) > known.link.age) this.#adopt([await this.#records.open(known, stored)]);
  }

  async commit(updates, doomed) {
    this.#adopt(await this.#records.commit(updates, doomed));
  }

  /** Adds a note to the catalog. Its record is created empty, so one that stays unlisted holds no text. */
  async list(note) {
    if (note.record?.content.length !== 0) note.record = await this.#records.create(note.label, new Uint8Array());
    const entries = [{ id: note.record.id, label: note.label, files: [] }, ...this.entries];
    await this.commit([[this.#catalog, catalogOf(entries)], [note.record, note.state]]).catch((error) => {
      if (error.code === 'not_found') note.record = undefined;
      throw error;
    });
  }

  unlist(entry) {
    const entries = this.entries.filter((other) => other !== entry);
    return this.commit([[this.#catalog, catalogOf(entries)]], [this.recordOf(entry), ...entry.files]);
  }

  setFiles(entry, files, doomed) {
    const entries = this.entries.map((other) => (other === entry ? { ...entry, files } : other));
    return this.commit([[this.#catalog, catalogOf(entries)]], doomed);
  }

  async upload(file, onProgress) {
    const { record, listing } = await this.#records.upload(file, onProgress);
    this.files.set(record.id, summary(record));
    return listing;
  }

  async download(listing, onProgress) {
    const record = await this.#records.download(listing, onProgress);
    this.files.set(record.id, summary(record));
    return record.content;
  }

  #adopt(records) {
    for (const record of records) {
      if (record.label === CATALOG) {
        this.#catalog = record;
        this.entries = JSON.parse(fromUtf8(record.content));
      } else {
        const note = this.note(record.label);
        note.record = record;
        if (!isOld(record.content)) note.confirm(record.content);
      }
    }
  }
}

const summary = (record) =>
  record && { age: record.link.age, size: record.payload.length, preview: record.payload.slice(0, PREVIEW_BYTES) };
