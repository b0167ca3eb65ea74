// CodeMirror, bound to one note's text.
import {
  Decoration, EditorView, insertNewline, keymap, placeholder, standardKeymap, yCollab, yUndoManagerKeymap,
} from '../lib/libraries.js';
import { $ } from './dom.js';
import { matchesIn } from './search.js';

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
    '.match': { borderRadius: '0.15rem', background: 'var(--match)' },
    '.current': { outline: '2px solid var(--warning)' },
  }),
];

const markMatches = EditorView.decorations.of(({ state, visibleRanges }) => {
  const marks = visibleRanges.flatMap(({ from: start, to: end }) =>
    matchesIn(state.sliceDoc(start, end)).map(({ from, to }) => {
      const isCurrent = start + from === state.selection.main.from && start + to === state.selection.main.to;
      return Decoration.mark({ class: isCurrent ? 'match current' : 'match' }).range(start + from, start + to);
    }),
  );
  return Decoration.set(marks);
});

/** Selects some text and brings it into view. The focus stays where it is. */
export function select(editor, { from, to }) {
  editor.dispatch({ selection: { anchor: from, head: to }, effects: EditorView.scrollIntoView(from, { yMargin: 48 }) });
}

export function openEditor(note) {
  // CodeMirror restarts a composition whose line changes under it, and the input method then repeats its text.
  const holdWhileComposing = EditorView.domEventObservers({
    compositionstart: () => note.hold(),
    compositionend: (_, view) => setTimeout(() => view.compositionStarted || note.release()),
  });
  const shared = yCollab(note.text, null, { undoManager: note.undoManager });
  const extensions = [plainText, markMatches, shared, holdWhileComposing];
  return new EditorView({ parent, doc: note.text.toString(), extensions });
}
