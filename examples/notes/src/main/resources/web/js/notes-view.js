// The list of notes, and the one that is open.
import { $, confirmDeletion, fillList, setText } from './dom.js';
import { openEditor } from './editor.js';

const openRow = () => $('#notes [aria-current="true"]');

/** Takes the focus from a control that is gone. The editor would open a phone's keyboard. */
export const focusList = () => (openRow() ?? $('#new')).focus();

export class NotesView {
  /** The note in the editor. It stays there when another window deletes it. */
  open;
  #notebook;
  #redraw;
  #editor;

  constructor(notebook, redraw) {
    this.#notebook = notebook;
    this.#redraw = redraw;
    let added;
    $('#new').onclick = () => {
      // A double click or a double tap finds the note that its first half made.
      const unused = added && added === this.open && !added.text.length && !notebook.filesOf(added).length;
      if (unused) added.touch();
      else this.#choose((added = notebook.add()));
      this.#editor.focus();
    };
    $('#restore').onclick = () => {
      this.open.touch();
      this.#editor.focus();
    };
    $('#delete').onclick = () => {
      const index = notebook.notes.indexOf(this.open);
      const deletion = notebook.deletionOf(this.open);
      confirmDeletion('Delete this note and its attachments?', () => {
        if (!notebook.delete(deletion)) return;
        this.#choose(notebook.notes[index] ?? notebook.notes.at(-1));
        focusList();
      });
    };
    $('#notes').onkeydown = ({ key, target }) => {
      const row = target.closest('li');
      const neighbour = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[key];
      neighbour?.querySelector('button')?.focus();
    };
  }

  draw() {
    const { notes, loaded } = this.#notebook;
    if (!this.open && loaded && notes.length) return this.#choose(notes.find(({ label }) => label === history.state) ?? notes[0]);
    const listed = notes.includes(this.open);
    $('#new').disabled = !loaded;
    $('#empty').hidden = !loaded || !!this.open;
    $('#note').hidden = !this.open;
    $('#deleted').hidden = listed;
    $('#attach').disabled = $('#delete').disabled = !listed;
    fillList($('#notes'), notes, ({ label }) => label, (row, note) => {
      const [title, ...rest] = note.text.toString().trimStart().slice(0, 200).split('\n');
      setText($('strong', row), title || 'Untitled');
      setText($('span', row), rest.join(' ').trim());
      $('button', row).ariaCurrent = note === this.open;
      $('button', row).onclick = () => this.#choose(note);
    });
  }

  #choose(note) {
    if (note === this.open) return;
    const closed = this.open;
    this.open = note;
    this.#editor?.destroy();
    this.#editor = note && openEditor(note);
    closed?.release();
    history.replaceState(note?.label, '');
    this.#redraw();
    openRow()?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }
}
