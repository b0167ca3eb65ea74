// The list of notes and the editor.
import { $, confirmDeletion, fillList, setText } from './dom.js';
import { edits } from './merge.js';

export class NotesView {
  /** The note in the editor. It stays there when another window deletes it. */
  open;
  #notebook;
  #redraw;
  #editor = $('#text');

  constructor(notebook, redraw) {
    this.#notebook = notebook;
    this.#redraw = redraw;
    const save = () => notebook.edit(this.open.label, this.#editor.value);
    this.#editor.oninput = save;
    $('#restore').onclick = () => {
      save();
      this.#editor.focus();
    };
    $('#new').onclick = () => {
      const label = crypto.randomUUID();
      notebook.edit(label, '');
      this.#choose({ label, text: '', files: [] });
      this.#editor.focus();
    };
    $('#delete').onclick = () =>
      confirmDeletion('Delete this note and its attachments?', () => {
        notebook.delete(this.open);
        this.#choose(notebook.notes[0]);
      });
    $('#notes').onkeydown = ({ key, target }) => {
      const row = target.closest('li');
      const neighbour = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[key];
      neighbour?.querySelector('button')?.focus();
    };
  }

  draw() {
    const { notes, loaded } = this.#notebook;
    if (!this.open && loaded) this.#load(notes.find(({ label }) => label === history.state) ?? notes[0]);
    const current = notes.find(({ label }) => label === this.open?.label);
    if (this.open) this.#follow(current ?? { ...this.open, files: [] });

    $('#new').disabled = !loaded;
    $('#empty').hidden = !loaded || !!this.open;
    $('#note').hidden = !this.open;
    $('#deleted').hidden = !!current;
    $('#attach').disabled = $('#delete').disabled = !current;
    fillList($('#notes'), notes, ({ label }) => label, (row, note) => {
      const [title, ...rest] = note.text.trimStart().slice(0, 200).split('\n');
      setText($('strong', row), title || 'Untitled');
      setText($('span', row), rest.join(' ').trim());
      $('button', row).ariaCurrent = note === current;
      $('button', row).onclick = () => this.#choose(note);
    });
  }

  #choose(note) {
    this.#load(note);
    this.#redraw();
  }

  #load(note) {
    this.open = note;
    this.#editor.value = note?.text ?? '';
    if (note) history.replaceState(note.label, '');
  }

  /** Changes only what differs, so the caret and the selection stay with their words. */
  #follow(note) {
    this.open = note;
    if (this.#editor.value === note.text) return;
    for (const { start, end, text } of edits(this.#editor.value, note.text).reverse()) {
      this.#editor.setRangeText(text, start, end, 'preserve');
    }
  }
}
