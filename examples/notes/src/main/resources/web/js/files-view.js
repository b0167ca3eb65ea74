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

  get busy() {
    return this.#transfers.size > 0;
  }

  draw(note) {
    $('#picker').onchange = ({ target }) => {
      for (const file of target.files) this.#upload(note, file);
      target.value = '';
    };
    fillList($('#files'), note?.files ?? [], ({ id }) => id, (row, file) => {
      setText($('.name', row), file.name);
      setText($('.size', row), formatSize(file.size));
      $('.download', row).onclick = () => this.#download(file);
      $('.detach', row).ariaLabel = `Delete ${file.name}`;
      $('.detach', row).onclick = () =>
        confirmDeletion(`Delete ${file.name}?`, () => this.#notebook.detach(note.label, file));
    });
    fillList($('#transfers'), [...this.#transfers], ({ key }) => key, (row, { title, done }) => {
      setText($('span', row), title);
      $('progress', row).value = done;
    });
  }

  #upload(note, file) {
    if (file.size > MAX_FILE_BYTES) notify(`${file.name} is larger than ${formatSize(MAX_FILE_BYTES)}.`);
    else this.#track(`Uploading ${file.name}`, (onProgress) => this.#notebook.attach(note.label, file, onProgress));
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
