// Takes the user's changes, and keeps the window's replica in step with the server.
//
// One loop takes one step at a time, and chooses it from the current state alone. So a step that
// fails, by a conflict or a lost reply, is never replayed: the loop catches up and chooses anew.
import { stateOf } from './note.js';
import { Replica } from './replica.js';
import { Upgrade } from './upgrade.js';
import { Unanswered } from './wire.js';

/** A write wins only if no other came during its round trip, so a fast window leaves gaps for slow ones. */
const PAUSE_AFTER_SAVE_MS = 750;
const PAUSE_AFTER_FAILURE_MS = 1000;

/** Fires `change` when its state has changed, and `notice` with a message. */
export class Notebook extends EventTarget {
  /** Why the last step failed, until the loop has caught up. */
  problem;
  /** Whether every note has been read at least once. */
  loaded = false;
  /** Whether every note has been read since the last failure or lost connection. */
  upToDate = false;

  #wire;
  #replica;
  #outbox;
  #upgrade;
  /** The changes to the catalog that wait, oldest first, as {kind, label, …}. */
  #requests;
  #inbox = [];
  #uploads = 0;
  #stale = true;
  #pausing = false;
  #running = false;

  constructor(id, wire, records, outbox) {
    super();
    this.#wire = wire;
    this.#replica = new Replica(id, records, () => this.#edited());
    this.#outbox = outbox;
    this.#upgrade = new Upgrade(id);
    this.#requests = outbox.requests;
    for (const [label, draft] of outbox.drafts) this.#replica.note(label, draft);
    wire.addEventListener('connection', () => {
      this.upToDate &&= wire.connected;
      this.#changed();
    });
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

  get unsaved() {
    return this.#drafts.length + this.#upgrade.labels.length + this.#requests.length + this.#uploads > 0;
  }

  /** The notes, newest first, as they will be when this window's changes have arrived. */
  get notes() {
    const unlisted = this.#drafts.filter(({ label }) => !this.#replica.entry(label)).reverse();
    const listed = this.#replica.entries.flatMap(({ label }) => this.#replica.notes.get(label) ?? []);
    return [...unlisted, ...listed].filter(({ label }) => !this.#isDoomed(label));
  }

  /** The records that the server is known to hold. */
  get stored() {
    return this.loaded && !this.problem ? this.#replica.stored : [];
  }

  filesOf({ label }) {
    const detached = this.#requests.filter(({ kind }) => kind === 'detach').map(({ file }) => file.id);
    return this.#replica.entry(label)?.files.filter(({ id }) => !detached.includes(id)) ?? [];
  }

  add() {
    const note = this.#replica.note(crypto.randomUUID());
    note.touch();
    return note;
  }

  /** Returns a request to delete a note as it is now. */
  deletionOf(note) {
    return { kind: 'delete', label: note.label, version: note.version, files: this.filesOf(note).map(({ id }) => id) };
  }

  /** Deletes a note with its files, unless it gains something first. Returns false if it already has. */
  delete(deletion) {
    if (this.#callOff(deletion)) return false;
    this.#request(deletion);
    return true;
  }

  async attach({ label }, file, onProgress) {
    this.#uploads++;
    this.#changed();
    const listing = await this.#replica.upload(file, onProgress).finally(() => this.#uploads--);
    this.#request({ kind: 'attach', label, file: listing });
  }

  detach({ label }, file) {
    this.#request({ kind: 'detach', label, file });
  }

  download(file, onProgress) {
    return this.#replica.download(file, onProgress);
  }

  async #run() {
    if (this.#running) return;
    this.#running = true;
    for (let step; this.#wire.connected && (step = this.#nextStep()); ) {
      await step().catch((error) => this.#recover(error));
      this.#keep();
      this.#changed();
    }
    this.#running = false;
    if (this.#wire.connected) this.problem = undefined;
    this.#changed();
  }

  #nextStep() {
    const replica = this.#replica;
    if (this.#stale) {
      this.#stale = false;
      return () => replica.readAll();
    }
    if (this.#inbox.length) return () => replica.receive(this.#inbox.shift());
    const unread = replica.entries.filter((entry) => !replica.recordOf(entry));
    if (unread.length) return () => replica.read(unread);
    const outdated = replica.entries.map((entry) => replica.recordOf(entry)).filter((record) => this.#upgrade.check(record));
    if (outdated.length) return async () => replica.commit(outdated.map((record) => [record, this.#upgrade.convert(record)]));
    this.loaded = this.upToDate = true;

    const labels = [...this.#drafts.map(({ label }) => label), ...this.#upgrade.labels];
    const unsaved = labels.filter((label) => !this.#isDoomed(label)).map((label) => replica.note(label));
    const unlisted = unsaved.find(({ label }) => !replica.entry(label));
    if (unlisted) return () => replica.list(unlisted);
    if (unsaved.length && !this.#pausing) return () => this.#save(unsaved);
    if (this.#requests.length) return () => this.#fulfil(this.#requests[0]).then(() => this.#requests.shift());
  }

  async #recover(error) {
    // The write that won is announced before the refusal. Reading it again would waste the gap after it.
    if (error.code === 'conflict' && this.#inbox.length) return;
    this.#stale = true;
    if (error instanceof Unanswered || error.code === 'conflict') return;
    this.upToDate = false;
    // A note that is gone was deleted after the catalog was read, and the next read will agree.
    if (error.code !== 'not_found') this.problem = error.message;
    this.#changed();
    await pause(PAUSE_AFTER_FAILURE_MS);
  }

  async #save(notes) {
    await this.#replica.commit(notes.map(({ record, state }) => [record, state]));
    this.#pausing = true;
    pause(PAUSE_AFTER_SAVE_MS).then(() => {
      this.#pausing = false;
      this.#run();
    });
  }

  /** A request is tried until it passes, so each case notices when its work is already done. */
  async #fulfil(request) {
    const { kind, label, file } = request;
    const entry = this.#replica.entry(label);
    const attached = entry?.files.some(({ id }) => id === file?.id);
    if (kind === 'delete') {
      if (entry && this.#callOff(request)) return;
      if (entry) await this.#replica.unlist(entry);
      this.#replica.notes.delete(label);
    } else if (kind === 'detach') {
      if (attached) await this.#replica.setFiles(entry, entry.files.filter(({ id }) => id !== file.id), [file]);
    } else if (!entry) {
      this.#notice(`The note was deleted before ${file.name} was attached.`);
      await Promise.allSettled([this.#replica.commit([], [file])]);
    } else if (!attached) {
      await this.#replica.setFiles(entry, [...entry.files, file]);
    }
  }

  /** Tells the user, and returns true, if a deletion would destroy something that they have not seen. */
  #callOff({ label, version, files }) {
    const newFile = this.filesOf({ label }).some(({ id }) => !files.includes(id) && !this.#replica.files.has(id));
    if (!newFile && this.#replica.note(label).version === version) return false;
    this.#notice(`The note was not deleted, because another window has ${newFile ? 'attached a file to' : 'changed'} it.`);
    return true;
  }

  #request(request) {
    this.#requests.push(request);
    this.#edited();
  }

  #edited() {
    this.#keep();
    this.#changed();
    this.#run();
  }

  #keep() {
    this.#outbox.keep(this.#drafts.map(({ label, doc }) => [label, stateOf(doc)]), this.#requests);
  }

  get #drafts() {
    return [...this.#replica.notes.values()].filter(({ unsaved }) => unsaved);
  }

  #isDoomed(label) {
    return this.#requests.some((request) => request.kind === 'delete' && request.label === label);
  }

  #changed() {
    this.dispatchEvent(new Event('change'));
  }

  #notice(detail) {
    this.dispatchEvent(new CustomEvent('notice', { detail }));
  }
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
