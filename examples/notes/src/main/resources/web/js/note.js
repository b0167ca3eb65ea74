// A note is a Yjs document, and its record holds the whole state. States can be merged in any order
// and any number of times, so neither a conflict nor a lost reply can drop text or add it twice.
import { Y } from '../lib/libraries.js';
import { events } from './events.js';

export const stateOf = Y.encodeStateAsUpdate;
const snapshotOf = (doc) => Y.encodeSnapshot(Y.snapshot(doc)).join();

export function docOf(...states) {
  const doc = new Y.Doc();
  for (const state of states) Y.applyUpdate(doc, state);
  return doc;
}

export class Note extends Y.Doc {
  /** The latest record that this window has read or written. */
  record;
  /** Whether the note has changes that the server has not confirmed. */
  unsaved = false;
  /** What the user saw of the note on deleting it. */
  deletion;
  text = this.getText();
  /** By ID: the listing of each file that was attached, or null for one that was deleted. */
  files = this.getMap('files');
  /** The files that are waiting to be sent. */
  uploads = new Set();
  /** The files that the catalog listed for the note before it was deleted. */
  formerListing = [];
  undoManager = new Y.UndoManager(this.text);
  #confirmed = stateOf(this);
  #holding = false;

  constructor(label) {
    super();
    this.label = label;
    this.on('update', (_, origin) => {
      if (origin === 'server') return;
      this.unsaved = true;
      events.emit('edit');
    });
  }

  /** What to store. It is taken from a copy, because the document keeps deleted text for undo. */
  get state() {
    return stateOf(docOf(this.#confirmed, stateOf(this)));
  }

  /** A string that changes when the note is typed in or touched. */
  get version() {
    return `${this.getMap('flags').get('touched')} ${this.text}`;
  }

  /** Changes the note but not its text, so that it is saved although it is empty or was deleted. */
  touch() {
    this.getMap('flags').set('touched', crypto.randomUUID());
  }

  /** Merges a state that the server holds. */
  confirm(state) {
    this.#confirmed = state;
    if (!this.#holding) Y.applyUpdate(this, state, 'server');
    this.unsaved = snapshotOf(docOf(state)) !== snapshotOf(docOf(state, stateOf(this)));
  }

  /** Keeps other windows' changes out of the document until `release`. Saving goes on. */
  hold() {
    this.#holding = true;
  }

  release() {
    this.#holding = false;
    Y.applyUpdate(this, this.#confirmed, 'server');
    events.emit('change');
  }
}
