// The open note's attachments, and the progress of those on their way up or down.
import { $, confirmDeletion, fillList, formatSize, notify, setText } from './dom.js';

/** A file is encrypted in one piece, in memory. */
const MAX_FILE_BYTES = 100 * 2 ** 20;

export class FilesView {
  #notebook;
  #redraw;
  #transfers = new Set();

  constructor(notebook, redraw) {
    this.#notebook = notebook;
    this.#redraw = redraw;
    $('#attach').onclick = () => $('#picker').click();
  }

  draw(note) {
    $('#picker').onchange = ({ target }) => {
      this.#upload(note, [...target.files]);
      target.value = '';
    };
    fillList($('#files'), note ? this.#notebook.filesOf(note) : [], ({ id }) => id, (row, file) => {
      setText($('.name', row), file.name);
      setText($('.size', row), formatSize(file.size));
      $('.download', row).onclick = () => this.#download(file);
      $('.detach', row).ariaLabel = `Delete ${file.name}`;
      $('.detach', row).onclick = () =>
        confirmDeletion(`Delete ${file.name}?`, () => {
          this.#notebook.detach(note, file);
          $('#attach').focus();
        });
    });
    fillList($('#transfers'), [...this.#transfers], ({ key }) => key, (row, { title, done }) => {
      setText($('span', row), title);
      $('progress', row).value = done;
    });
  }

  /** Files go one after another, so they take one row of the page and the memory of one file. */
  async #upload(note, files) {
    for (const [i, file] of files.entries()) {
      const title = `Uploading ${files.length > 1 ? `${i + 1} of ${files.length}: ` : ''}${file.name}`;
      if (!this.#notebook.notes.includes(note)) return notify('The note was deleted before all files were attached.');
      if (file.size > MAX_FILE_BYTES) notify(`${file.name} is larger than ${formatSize(MAX_FILE_BYTES)}.`);
      else await this.#track(title, (onProgress) => this.#notebook.attach(note, file, onProgress));
    }
  }

  #download(file) {
    this.#track(`Downloading ${file.name}`, async (onProgress) => {
      const content = await this.#notebook.download(file, onProgress);
      const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
      Object.assign(document.createElement('a'), { href, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  }

  async #track(title, work) {
    const transfer = { key: crypto.randomUUID(), title, done: 0 };
    this.#transfers.add(transfer);
    this.#redraw();
    try {
      await work((done) => {
        transfer.done = done;
        this.#redraw();
      });
    } catch (error) {
      notify(`${title} failed. ${error.message}`);
    }
    this.#transfers.delete(transfer);
    this.#redraw();
  }
}
