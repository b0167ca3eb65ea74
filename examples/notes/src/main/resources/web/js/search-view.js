// The search field. It narrows the list of notes, and steps through the matches of one note after another.
import { $, fill } from './dom.js';
import { select } from './editor.js';
import { events } from './events.js';
import { listNotes } from './notebook.js';
import { choose, editor, open } from './notes-view.js';
import { isFound, matchesIn, pattern, searchFor } from './search.js';

/** Unlike `key` and `code`, `keyCode` names the F key of shortcuts on Dvorak and Cyrillic keyboards alike. */
const KEY_CODE_OF_F = 70;

const query = $('#query');
const matches = () => matchesIn(open?.text.toString() ?? '');
const selection = () => editor.state.selection.main;

export function drawSearch() {
  $('#steps').hidden = !pattern;
  if (pattern) fill('#found', summary());
  else query.value = '';
}

function summary() {
  const all = matches();
  const current = all.findIndex(({ from, to }) => from === selection().from && to === selection().to);
  if (current >= 0) return `${current + 1} of ${all.length}`;
  const { length } = listNotes().filter(isFound);
  return ['No match', '1 note'][length] ?? `${length} notes`;
}

/** Goes to the next match, or with -1 to the one before. */
function step(direction) {
  const inOrder = (items) => (direction > 0 ? items : items.toReversed());
  let match = inOrder(matches()).find(({ from }) => (direction > 0 ? from >= selection().to : from < selection().from));
  if (!match) {
    const notes = inOrder(listNotes());
    choose(notes.slice(notes.indexOf(open) + 1).find(isFound) ?? notes.find(isFound) ?? open);
    [match] = inOrder(matches());
  }
  show(match);
}

function show(match) {
  if (match) select(editor, match);
  drawSearch();
}

function showNearest() {
  const all = matches();
  show(all.find(({ from }) => from >= selection().from) ?? all[0]);
}

events.on('search', () => pattern && showNearest());
events.on('open', () => pattern && showNearest());
query.oninput = () => searchFor(query.value);
query.onkeydown = (event) => {
  if (event.isComposing || !['Enter', 'Escape'].includes(event.key)) return;
  event.preventDefault();
  if (event.key === 'Enter') return step(event.shiftKey ? -1 : 1);
  searchFor('');
  editor?.focus();
};
$('#previous').onclick = () => step(-1);
$('#next').onclick = () => step(1);

// Pressed again in the field, the shortcut opens the browser's own Find.
addEventListener('keydown', (event) => {
  const isFind = event.keyCode === KEY_CODE_OF_F && event.ctrlKey !== event.metaKey && !event.altKey && !event.shiftKey;
  if (!isFind || event.defaultPrevented || event.target === query) return;
  event.preventDefault();
  query.focus();
  query.select();
});
