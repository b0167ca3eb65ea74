// Keeps one window in step with the server. The catalog record lists {id, label, files} for each note.
//
// One loop takes one step at a time, and chooses it from the current state alone. So a step that
// fails, by a conflict or a lost reply, is never replayed: the loop reads again and chooses anew.
import { Drafts } from './drafts.js';
import { Unanswered } from './wire.js';
import { ageOf } from './witness.js';

export const CATALOG = 'catalog';
const PAUSE_AFTER_FAILURE_MS = 1000;
const PREVIEW_BYTES = 48;

/** Fires `change` in the same task as any change of its state, and `notice` with a message. */
export class Notebook extends EventTarget {
  /** Why the last step failed, until the loop has caught up. */
  problem;

  #wire;
  #records;
  #drafts;
  #catalog;
  /** By ID: the records of the listed notes. */
  #notes = new Map();
  /** By ID: a summary of each file's record that this window has sent or received. */
  #files = new Map();
  /** By label: empty records that wait to be listed. */
  #blanks = new Map();
  #deleting = new Set();
  #inbox = [];
  #jobs = [];
  #stale = true;
  #running = false;

  constructor(wire, records, id) {
    super();
    this.#wire = wire;
    this.#records = records;
    this.#drafts = new Drafts(id);
    this.#catalog = { id, label: CATALOG };
    wire.addEventListener('connection', () => this.#changed());
    wire.addEventListener('stale', () => {
      this.#stale = true;
      this.#run();
    });
    wire.addEventListener('changed', ({ detail }) => {
      this.#inbox.push(...detail);
      this.#run();
    });
    this.#run();
  }

  get loaded() {
    return 'value' in this.#catalog && this.#listed.every(({ id }) => this.#notes.has(id));
  }

  get unsaved() {
    return this.#drafts.labels.length + this.#jobs.length > 0;
  }

  /** The notes as {label, text, files}, newest first, with what was typed here. */
  get notes() {
    const unlisted = this.#drafts.labels.filter((label) => !this.#entry(label)).reverse();
    return [...unlisted.map((label) => ({ label, files: [] })), ...this.#listed]
      .map(({ id, label, files }) => ({ label, files, text: this.#drafts.textOf(label) ?? this.#notes.get(id)?.value.text }))
      .filter(({ label, text }) => text !== undefined && !this.#deleting.has(label));
  }

  /** What the server holds, as {kind, note, id}, with {age, size, preview} once it has been seen. */
  get stored() {
    const ofNote = ({ id, label: note, files }) => [
      { kind: 'Note', note, id, ...summary(this.#notes.get(id)) },
      ...files.map((file) => ({ kind: 'File', note, id: file.id, ...this.#files.get(file.id) })),
    ];
    return [{ kind: 'Catalog', id: this.#catalog.id, ...summary(this.#catalog) }, ...this.#listed.flatMap(ofNote)];
  }

  /** Sets a note's text. A label that the catalog lacks, new or deleted meanwhile, becomes a note. */
  edit(label, text) {
    this.#drafts.edit(label, text, this.#notes.get(this.#entry(label)?.id));
    this.#changed();
    this.#run();
  }

  /** Deletes a note with its files, unless it is no longer as the user saw it. */
  async delete({ label, text, files }) {
    this.#deleting.add(label);
    await this.#enqueue(async () => {
      const entry = this.#entry(label);
      if (!entry) return;
      const record = this.#notes.get(entry.id);
      if (record.value.text !== text || entry.files.some(({ id }) => !files.some((seen) => seen.id === id))) {
        this.#notice('The note has just changed in another window, so it was not deleted.');
        return;
      }
      await this.#commit([[this.#catalog, this.#listed.filter((other) => other !== entry)]], [record, ...entry.files]);
    });
    this.#deleting.delete(label);
    this.#changed();
  }

  async attach(label, file, onProgress) {
    const { listing, stored } = await this.#records.upload(file, onProgress);
    this.#files.set(listing.id, summary(stored));
    await this.#enqueue(async () => {
      const entry = this.#entry(label);
      if (!entry) {
        this.#notice(`The note was deleted before ${file.name} was attached.`);
        await Promise.allSettled([this.#commit([], [listing])]);
      } else if (!entry.files.some(({ id }) => id === listing.id)) {
        await this.#setFiles(entry, [...entry.files, listing]);
      }
    });
  }

  detach(label, file) {
    return this.#enqueue(async () => {
      const entry = this.#entry(label);
      if (!entry?.files.some(({ id }) => id === file.id)) return;
      await this.#setFiles(entry, entry.files.filter(({ id }) => id !== file.id), [file]);
    });
  }

  async download(file, onProgress) {
    const { content, stored } = await this.#records.download(file, onProgress);
    this.#files.set(file.id, summary(stored));
    this.#changed();
    return content;
  }

  async #run() {
    if (this.#running) return;
    this.#running = true;
    for (let step; this.#wire.connected && (step = this.#nextStep()); ) {
      try {
        await step();
      } catch (error) {
        this.#stale = true;
        if (error instanceof Unanswered || error.code === 'conflict') continue;
        // A note that is gone was deleted after the catalog was read, and the next read will agree.
        if (error.code !== 'not_found') this.problem = error.message;
        else if (!this.#catalog.value) this.problem = 'This server has no notebook for this link.';
        this.#changed();
        await new Promise((resolve) => setTimeout(resolve, PAUSE_AFTER_FAILURE_MS));
      }
    }
    this.#running = false;
    this.problem = undefined;
    this.#changed();
  }

  #nextStep() {
    if (this.#stale) return () => this.#readAll();
    if (this.#inbox.length) return () => this.#receive(this.#inbox.shift());
    if (!this.loaded) return () => this.#readNotes(this.#listed.filter(({ id }) => !this.#notes.has(id)));
    const [label] = this.#drafts.labels;
    if (label) return () => (this.#entry(label) ? this.#save(label) : this.#add(label));
    return this.#jobs[0];
  }

  async #readAll() {
    this.#stale = false;
    this.#adopt(await this.#records.read([this.#catalog]));
    if (this.#listed.length) await this.#readNotes(this.#listed);
  }

  async #readNotes(entries) {
    this.#adopt(await this.#records.read(entries.map((entry) => this.#notes.get(entry.id) ?? entry)));
  }

  async #receive(stored) {
    const known = stored.id === this.#catalog.id ? this.#catalog : this.#notes.get(stored.id);
    // A read may have overtaken the notification.
    if (known && ageOf(stored.witness) > known.link.age) this.#adopt([await this.#records.open(known, stored)]);
  }

  #save(label) {
    const record = this.#notes.get(this.#entry(label).id);
    return this.#commit([[record, this.#drafts.send(label, record)]]);
  }

  /** The record is created empty, so one that a lost reply leaves unlisted holds no text. */
  async #add(label) {
    const blank = this.#blanks.get(label) ?? (await this.#records.create(label, { text: '', receipts: [] }));
    this.#blanks.set(label, blank);
    await this.#commit([
      [this.#catalog, [{ id: blank.id, label, files: [] }, ...this.#listed]],
      [blank, this.#drafts.send(label, blank)],
    ]).catch((error) => {
      if (error.code === 'not_found') this.#blanks.delete(label);
      throw error;
    });
  }

  #setFiles(entry, files, doomed) {
    const listed = this.#listed.map((other) => (other === entry ? { ...entry, files } : other));
    return this.#commit([[this.#catalog, listed]], doomed);
  }

  async #commit(updates, doomed) {
    this.#adopt(await this.#records.commit(updates, doomed));
  }

  #adopt(records) {
    for (const record of records) {
      if (record.label === CATALOG) {
        this.#catalog = record;
        const ids = new Set(record.value.map(({ id }) => id));
        this.#notes = new Map([...this.#notes].filter(([id]) => ids.has(id)));
      } else {
        this.#notes.set(record.id, record);
        this.#blanks.delete(record.label);
        this.#drafts.rebase(record);
      }
    }
    this.#changed();
  }

  /** Has the loop try `job` until it passes. The job must notice when its work is already done. */
  #enqueue(job) {
    return new Promise((resolve) => {
      this.#jobs.push(async () => {
        await job();
        this.#jobs.shift();
        resolve();
      });
      this.#changed();
      this.#run();
    });
  }

  get #listed() {
    return this.#catalog.value ?? [];
  }

  #entry(label) {
    return this.#listed.find((entry) => entry.label === label);
  }

  #changed() {
    this.dispatchEvent(new Event('change'));
  }

  #notice(detail) {
    this.dispatchEvent(new CustomEvent('notice', { detail }));
  }
}

const summary = (record) =>
  record?.payload && {
    age: ageOf(record.witness),
    size: record.payload.length,
    preview: record.payload.slice(0, PREVIEW_BYTES),
  };
