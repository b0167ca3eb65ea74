// The list of notes, and the one that is open.
import { html } from '../lib/libraries.js';
import { $, confirmDeletion, singleTabStop } from './dom.js';
import { openEditor } from './editor.js';
import { events } from './events.js';
import { listNotes, prepareDeletion } from './notebook.js';
import { filesOf, noteOf } from './replica.js';
import { isFound, searchFor } from './search.js';
import { loaded } from './sync.js';

/** The note in the editor. It stays there when another window deletes it. */
export let open;
export let editor;
let added;
let openIndex = 0;

const fillNotes = singleTabStop('#notes');
const openRow = () => $('#notes [aria-current="true"]');

/** Takes the focus from a control that is gone. The editor would open a phone's keyboard. */
export const focusList = () => (openRow() ?? $('#new')).focus();

export function drawNotes() {
  const notes = listNotes();
  if (loaded && (!open || open.deletion)) {
    choose(notes.find(({ label }) => label === history.state) ?? notes[openIndex] ?? notes.at(-1));
  }
  openIndex = Math.max(0, notes.indexOf(open));
  $('#new').disabled = !loaded;
  $('#empty').hidden = !loaded || !!open;
  $('#note').hidden = !open;
  $('#deleted').hidden = notes.includes(open);
  $('#attach').disabled = $('#delete').disabled = !notes.includes(open);
  fillNotes(notes.filter(isFound).map(row));
}

function row(note) {
  const [title, ...rest] = note.text.toString().trimStart().slice(0, 200).split('\n');
  return html`
    <li key=${note.label}>
      <button aria-current=${note === open} onClick=${() => choose(note)}>
        <strong>${title || 'Untitled'}</strong><span>${rest.join(' ').trim()}</span>
      </button>
    </li>`;
}

export function choose(note) {
  if (note === open) return;
  const closed = open;
  open = note;
  editor?.destroy();
  editor = note && openEditor(note);
  closed?.release();
  history.replaceState(note?.label, '');
  events.emit('open');
  events.emit('change');
  openRow()?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

function keepOpenNote() {
  open.touch();
  editor.focus();
}

export function addNote() {
  searchFor('');
  // A double click or a double tap finds the note that its first half made.
  const unused = added && added === open && !added.text.length && !filesOf(added).length && !added.uploads.size;
  if (!unused) choose((added = noteOf(crypto.randomUUID())));
  keepOpenNote();
  return open;
}

// The editor marks the matches anew at any update, even an empty one.
events.on('search', () => editor?.dispatch({}));
$('#restore').onclick = keepOpenNote;
$('#new').onclick = addNote;
$('#delete').onclick = () => {
  confirmDeletion('Delete this note and its attachments?', prepareDeletion(open), focusList);
};
