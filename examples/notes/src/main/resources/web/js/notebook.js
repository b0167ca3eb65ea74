// What the user does to notes. Each change stays with its note until the server has confirmed it.
import { events } from './events.js';
import { entries, entryOf, filesOf, notes, seen, unlist } from './replica.js';
import { pendingUploads } from './uploads.js';

export const pendingNotes = () => [...notes.values()].filter(({ unsaved, deletion }) => unsaved || deletion);
export const isUnsaved = () => pendingNotes().length + pendingUploads().length > 0;

/** A deleted note stays listed while it has a refused file, so that the file can be tried again or cancelled. */
const needsListing = ({ unsaved, uploads }) => unsaved || [...uploads].some(({ failed }) => failed);

/** The notes, newest first, as they will be when this window's changes have arrived. */
export function listNotes() {
  const unlisted = [...notes.values()].filter((note) => !entryOf(note.label) && needsListing(note)).reverse();
  const listed = entries.flatMap(({ label }) => notes.get(label) ?? []);
  return [...unlisted, ...listed].filter(({ deletion }) => !deletion);
}

/** Returns a function that asks for the note's deletion, unless the note has gained something by then. */
export function prepareDeletion(note) {
  const deletion = { version: note.version, files: filesOf(note).map(({ id }) => id) };
  return () => {
    note.deletion = deletion;
    reviewDeletion(note);
    events.emit('edit');
  };
}

export async function carryOutDeletion(note) {
  if (entryOf(note.label) || note.unsaved) reviewDeletion(note);
  if (note.deletion) await unlist(note);
}

/** Calls a deletion off if it would destroy something that the user has not seen. */
function reviewDeletion(note) {
  const { version, files } = note.deletion;
  const newFile = filesOf(note).some(({ id }) => !files.includes(id) && !seen.has(id));
  if (!newFile && note.version === version) return;
  note.deletion = undefined;
  const deed = newFile ? 'attached a file to' : 'changed';
  events.emit('notice', `The note was not deleted, because another window has ${deed} it.`);
  // The note's unsent text and files were held back by the deletion.
  events.emit('edit');
}
