// The open note's attachments, the ways to add one, and the progress of those on their way up or down.
import { differenceBy, html } from '../lib/libraries.js';
import { $, confirmDeletion, fill, formatSize, singleTabStop } from './dom.js';
import { events } from './events.js';
import { listNotes } from './notebook.js';
import { addNote, open } from './notes-view.js';
import { download, filesOf, lostFiles, lostFilesMessage } from './replica.js';
import { loaded } from './sync.js';
import { attach, cancel, pendingUploads, tryAgain } from './uploads.js';

/** A file is encrypted in one piece, in memory. */
const MAX_FILE_BYTES = 100 * 2 ** 20;
/** By file: how much is done. */
const downloads = new Map();
const fillFiles = singleTabStop('#files');

export function drawFiles() {
  const lost = open ? lostFiles(open) : [];
  fill('#lost', lost.length > 0 && lostFilesMessage(lost));
  fillFiles(listNotes().includes(open) && [
    differenceBy(filesOf(open), lost, ({ id }) => id).map(fileRow),
    [...open.uploads].map(uploadRow),
  ]);
  const sending = pendingUploads().filter(({ progress }) => progress !== undefined);
  fill('#transfers', [
    sending.map(({ name, progress }) => transferRow(`Uploading ${name}`, progress)),
    [...downloads].map(([{ name }, progress]) => transferRow(`Downloading ${name}`, progress)),
  ]);
}

const fileRow = (file) => html`
  <li key=${file.id}>
    <button class="download" onClick=${() => saveToDisk(file)}>
      <span class="name">${file.name}</span><span class="size">${formatSize(file.size)}</span>
    </button>
    <button class="detach" aria-label="Delete ${file.name}" onClick=${() => remove(open, file)}>×</button>
  </li>`;

const uploadRow = (upload) => html`
  <li key=${upload.label} class="waiting">
    <span>${upload.name}</span>
    ${upload.failed && html`<button class="retry" onClick=${() => actOn(upload, tryAgain)}>Try again</button>`}
    <button aria-label="Cancel ${upload.name}" onClick=${() => actOn(upload, cancel)}>×</button>
  </li>`;

const transferRow = (title, done) => html`<li><label><span>${title}</span><progress value=${done} /></label></li>`;

/** Either action takes away the button that has the focus. */
function actOn(upload, action) {
  action(upload);
  $('#attach').focus();
}

function remove(note, { id, name }) {
  confirmDeletion(`Delete ${name}?`, () => note.files.set(id, null), () => $('#attach').focus());
}

async function saveToDisk(listed) {
  const file = { ...listed };
  try {
    const content = await download(file, (progress) => {
      downloads.set(file, progress);
      events.emit('change');
    });
    const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    events.emit('notice', `Downloading ${file.name} failed. ${error.message}`);
  }
  downloads.delete(file);
  events.emit('change');
}

function accept(file, isFolder) {
  if (!loaded) events.emit('notice', `${file.name} was not attached, because the notebook is not open.`);
  else if (isFolder) events.emit('notice', `${file.name} is a folder. Attach the files in it.`);
  else if (file.size > MAX_FILE_BYTES) events.emit('notice', `${file.name} is larger than ${formatSize(MAX_FILE_BYTES)}.`);
  else attach(open ?? addNote(), file);
}

/** Takes files before the editor, which would paste their text, and the browser, which would open them. */
function acceptFrom(event, { items }) {
  event.preventDefault();
  event.stopPropagation();
  for (const item of items) if (item.kind === 'file') accept(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
}

const hasFiles = ({ types }) => types.includes('Files');
const showDropTarget = (shown) => $('main').classList.toggle('drop-target', shown);
const intercept = (type, listener) => addEventListener(type, listener, { capture: true });

$('#attach').onclick = () => $('#picker').click();
$('#picker').onchange = ({ target }) => {
  for (const file of target.files) accept(file);
  target.value = '';
};
intercept('dragover', (event) => showDropTarget(hasFiles(event.dataTransfer)) && event.preventDefault());
intercept('dragleave', () => showDropTarget(false));
intercept('drop', (event) => {
  showDropTarget(false);
  if (hasFiles(event.dataTransfer)) acceptFrom(event, event.dataTransfer);
});
intercept('paste', (event) => {
  // Office programs copy text together with a picture of it.
  const data = event.clipboardData;
  if (hasFiles(data) && !data.types.includes('text/plain')) acceptFrom(event, data);
});
