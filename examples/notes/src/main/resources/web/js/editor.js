// CodeMirror, bound to one note's text.
import { EditorView, insertNewline, keymap, placeholder, standardKeymap, yCollab, yUndoManagerKeymap } from '../lib/libraries.js';
import { $ } from './dom.js';

// In a shadow root CodeMirror needs no <style> element, which the page's security policy forbids.
const parent = $('#text').attachShadow({ mode: 'open' });

const plainText = [
  keymap.of([{ key: 'Enter', run: insertNewline, shift: insertNewline }, ...yUndoManagerKeymap, ...standardKeymap]),
  placeholder('The first line is the title.'),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ 'aria-label': 'Note text' }),
  EditorView.theme({
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { font: 'inherit', overflow: 'auto', scrollbarWidth: 'thin' },
    '.cm-content': { padding: 'var(--padding)', caretColor: 'var(--ink)' },
    '.cm-line': { padding: 0 },
  }),
];

export function openEditor(note) {
  // CodeMirror restarts a composition whose line changes under it, and the input method then repeats its text.
  const holdWhileComposing = EditorView.domEventObservers({
    compositionstart: () => note.hold(),
    compositionend: (_, view) => setTimeout(() => view.compositionStarted || note.release()),
  });
  const shared = yCollab(note.text, null, { undoManager: note.undoManager });
  return new EditorView({ parent, doc: note.text.toString(), extensions: [plainText, shared, holdWhileComposing] });
}
