// What the user does to notes. Each change stays with its note until the server has confirmed it.
import { events } from './events.js';
import { commit, entries, entryOf, filesOf, notes, seen, unlist, upload } from './replica.js';

let uploads = 0;

export const pendingNotes = () => [...notes.values()].filter(({ unsaved, deletion }) => unsaved || deletion);
export const isUnsaved = () => pendingNotes().length + uploads > 0;

/** The notes, newest first, as they will be when this window's changes have arrived. */
export function listNotes() {
  const unlisted = pendingNotes().filter(({ label }) => !entryOf(label)).reverse();
  const listed = entries.flatMap(({ label }) => notes.get(label) ?? []);
  return [...unlisted, ...listed].filter(({ deletion }) => !deletion);
}

export async function attach(note, source, onProgress) {
  uploads++;
  const file = await upload(source, onProgress).finally(() => uploads--);
  if (!note.deletion) return note.files.set(file.id, file);
  await Promise.allSettled([commit([], [file])]);
  throw new Error('The note was deleted.');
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
}
