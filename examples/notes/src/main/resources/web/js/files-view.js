// The open note's attachments, and the progress of those on their way up or down.
import { html } from '../lib/libraries.js';
import { $, confirmDeletion, fill, formatSize } from './dom.js';
import { events } from './events.js';
import { attach, listNotes } from './notebook.js';
import { download, filesOf } from './replica.js';

/** A file is encrypted in one piece, in memory. */
const MAX_FILE_BYTES = 100 * 2 ** 20;
/** By title: how much is done. */
const transfers = new Map();

export function drawFiles(note) {
  $('#attach').onclick = () => $('#picker').click();
  $('#picker').onchange = ({ target }) => {
    upload(note, [...target.files]);
    target.value = '';
  };
  fill('#files', listNotes().includes(note) && filesOf(note).map((file) => fileRow(note, file)));
  fill('#transfers', [...transfers].map(transferRow));
}

const fileRow = (note, file) => html`
  <li key=${file.id}>
    <button class="download" onClick=${() => saveToDisk(file)}>
      <span class="name">${file.name}</span><span class="size">${formatSize(file.size)}</span>
    </button>
    <button class="detach" aria-label="Delete ${file.name}" onClick=${() => remove(note, file)}>×</button>
  </li>`;

const transferRow = ([title, done]) => html`<li><label><span>${title}</span><progress value=${done} /></label></li>`;

function remove(note, { id, name }) {
  confirmDeletion(`Delete ${name}?`, () => note.files.set(id, null), () => $('#attach').focus());
}

/** Files go one after another, so they take one row of the page and the memory of one file. */
async function upload(note, files) {
  for (const [i, file] of files.entries()) {
    if (note.deletion) break;
    const title = `Uploading ${files.length > 1 ? `${i + 1} of ${files.length}: ` : ''}${file.name}`;
    if (file.size > MAX_FILE_BYTES) events.emit('notice', `${file.name} is larger than ${formatSize(MAX_FILE_BYTES)}.`);
    else await track(title, (onProgress) => attach(note, file, onProgress));
  }
}

function saveToDisk(file) {
  track(`Downloading ${file.name}`, async (onProgress) => {
    const content = await download(file, onProgress);
    const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

async function track(title, work) {
  const onProgress = (done) => {
    transfers.set(title, done);
    events.emit('change');
  };
  await work(onProgress).catch((error) => events.emit('notice', `${title} failed. ${error.message}`));
  transfers.delete(title);
  events.emit('change');
}
