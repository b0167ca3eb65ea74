// Opens the notebook that the link names, or starts one, and connects it to the page. The link ends
// in #<catalog ID>.<key>, and browsers never send that part to a server.
import { bytesToHex, hexToBytes, randomBytes } from '../lib/libraries.js';
import { useKey } from './cipher.js';
import { $, fill } from './dom.js';
import { events } from './events.js';
import { drawFiles } from './files-view.js';
import { isUnsaved } from './notebook.js';
import { drawNotes, focusList, open } from './notes-view.js';
import { isKeepingFiles, isNotKept, openOutbox } from './outbox.js';
import { catalog, createCatalog } from './replica.js';
import { drawSearch } from './search-view.js';
import { drawServer } from './server-view.js';
import { problem, startSync, upToDate } from './sync.js';
import { pendingUploads } from './uploads.js';
import { overdue, socket } from './wire.js';

const NOT_KEPT = 'The browser could not keep your changes. Leave this window open until it says Saved.';
/** Notices stay until they are dismissed, so that one cannot hide another. */
const notices = new Set();

async function openNotebook() {
  if (!isSecureContext) throw new Error('Browsers offer encryption only over HTTPS or on localhost.');
  if (!location.href.includes('#')) {
    const key = randomBytes(32);
    useKey(key);
    history.replaceState(null, '', `#${(await createCatalog()).id}.${bytesToHex(key)}`);
  }
  const [, id, key] = location.hash.match(/^#([1-9]\d{0,18})\.([\da-f]{64})$/i) ?? [];
  if (!id || BigInt(id) >= 2n ** 63n) throw new Error('This link is incomplete or damaged. Copy all of it again.');
  useKey(hexToBytes(key));
  catalog.id = id;
  await openOutbox(id);
  events.on('change', draw);
  events.on('kept', drawStatus);
  startSync();

  // The address bar keeps another link if the user enters one and then decides to stay.
  const link = location.href;
  $('#share').disabled = false;
  $('#share').onclick = () =>
    navigator.clipboard.writeText(link).then(
      () => notify('Link copied. Whoever has it can read and change this notebook.'),
      () => notify('The browser did not allow that. Copy the link from the address bar.'),
    );
}

function draw() {
  drawNotes();
  drawFiles();
  drawSearch();
  drawServer(open);
  drawStatus();
}

function drawStatus() {
  if (!socket.connected) showStatus('offline', `Offline${fateOfChanges()}`);
  else if (overdue.size) showStatus('offline', `No reply${fateOfChanges()}`);
  else if (problem) showStatus('offline', 'Not in step');
  else if (!upToDate) showStatus('busy', 'Opening…');
  else if (pendingUploads().some(({ failed }) => failed)) showStatus('offline', 'Upload failed');
  else if (isUnsaved()) showStatus('busy', 'Saving…');
  else showStatus('saved', 'Saved');
}

function fateOfChanges() {
  if (!isUnsaved()) return '';
  if (isNotKept()) return ', changes not kept';
  return isKeepingFiles() ? ', keeping files…' : ', changes kept';
}

function showStatus(state, text, reason = problem) {
  const atRisk = state === 'offline' && isUnsaved() && isNotKept();
  const message = [reason, atRisk && NOT_KEPT].filter(Boolean).join(' ');
  $('#status').dataset.state = state;
  $('#status').textContent = text;
  $('#problem').hidden = !message;
  fill('#problem', message);
}

function notify(message) {
  fill('#notice p', [...notices.add(message)].reverse().join('\n'));
  $('#notice').hidden = false;
  $('#notice').scrollIntoView({ block: 'nearest' });
}

$('#notice button').onclick = () => {
  notices.clear();
  $('#notice').hidden = true;
  focusList();
};
events.on('notice', notify);
addEventListener('beforeunload', (event) => isUnsaved() && event.preventDefault());
addEventListener('hashchange', () => location.reload());
openNotebook().catch((error) => showStatus('offline', 'Not open', error.message));
