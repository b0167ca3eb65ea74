// A note is a Yjs document, and its record holds the whole state. States can be merged in any order
// and any number of times, so neither a conflict nor a lost reply can drop text or add it twice.
import { Y } from '../lib/libraries.js';

const NOT_TYPED = Symbol();

export class Note {
  /** The latest record that this window has read or written. */
  record;
  /** Whether the document has changes that the server has not confirmed. */
  unsaved = false;
  doc = new Y.Doc();
  text = this.doc.getText();
  undoManager = new Y.UndoManager(this.text);
  #confirmed = stateOf(this.doc);
  #holding = false;
  #onChange;

  constructor(label, onChange, draft) {
    this.label = label;
    this.#onChange = onChange;
    if (draft) Y.applyUpdate(this.doc, draft, NOT_TYPED);
    this.unsaved = !!draft;
    this.doc.on('update', (_, origin) => {
      if (origin === NOT_TYPED) return;
      this.unsaved = true;
      onChange();
    });
  }

  /** What to store. It is taken from a copy, because the document keeps deleted text for undo. */
  get state() {
    return stateOf(docOf(this.#confirmed, stateOf(this.doc)));
  }

  /** A string that changes whenever the document does. */
  get version() {
    return versionOf(this.doc);
  }

  /** Changes the note but not its text, so that it is saved although it is empty or was deleted. */
  touch() {
    this.doc.getMap('flags').set('touched', true);
  }

  /** Merges a state that the server holds. */
  confirm(state) {
    this.#confirmed = state;
    if (!this.#holding) Y.applyUpdate(this.doc, state, NOT_TYPED);
    this.unsaved = versionOf(docOf(state)) !== versionOf(docOf(state, stateOf(this.doc)));
  }

  /** Keeps other windows' changes out of the document until `release`. Saving goes on. */
  hold() {
    this.#holding = true;
  }

  release() {
    this.#holding = false;
    this.confirm(this.#confirmed);
    this.#onChange();
  }
}

export const stateOf = Y.encodeStateAsUpdate;
const versionOf = (doc) => Y.encodeSnapshot(Y.snapshot(doc)).join();

export function docOf(...states) {
  const doc = new Y.Doc();
  for (const state of states) Y.applyUpdate(doc, state);
  return doc;
}
