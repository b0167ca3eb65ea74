// Keeps what the server has not confirmed in IndexedDB, encrypted. Each page has an outbox of its own, and
// holds a lock on it. When the page is reloaded, is closed or crashes, a later page takes the outbox over.
// An outbox is one entry that lists the notes and their waiting files, and one entry for each file's content.
import { Y, decodeAny, encodeAny, idb, pLimit } from '../lib/libraries.js';
import { cipherFor } from './cipher.js';
import { events } from './events.js';
import { stateOf } from './note.js';
import { lastListing, noteOf, notes } from './replica.js';
import { pendingUploads } from './uploads.js';

const database = idb.createStore('keyval-store', 'keyval');
const inTurn = pLimit(1);
let own;
/** The entries that this page answers for. Each is deleted when the outbox no longer needs it. */
const entries = new Set();
let listKept = true;

/** Whether the browser has refused some change, as it does when it has no room. */
export const isNotKept = () => !listKept || pendingUploads().some(({ kept }) => kept === false);
export const isKeepingFiles = () => pendingUploads().some(isUntried);

/** Resolves when the outboxes of closed pages are taken over. Those of open pages follow when they close. */
export async function openOutbox(catalogId) {
  own = `${catalogId} ${crypto.randomUUID()}`;
  navigator.locks.request(own, () => new Promise(() => {}));
  events.on('change', storeSoon);
  const names = (await idb.keys(database)).filter((name) => name.startsWith(`${catalogId} `));
  const { held } = await navigator.locks.query();
  for (const name of names) {
    const inherited = navigator.locks.request(name, () => inherit(name)).catch(() => {
      events.emit('notice', 'This browser holds unsent changes that cannot be read with this link.');
    });
    if (!held.some((lock) => lock.name === name)) await inherited;
  }
}

const storeSoon = () => inTurn.pendingCount || inTurn(store);

/** The list comes first and each turn takes one file, so that large files hold up no text for long. */
async function store() {
  const upload = pendingUploads().find(isUntried);
  listKept = await succeeds(storeList());
  if (upload) {
    upload.kept = listKept && (await succeeds(storeContent(upload)));
    storeSoon();
  }
  events.emit('kept');
}

async function storeList() {
  const pending = [...notes.values()].filter(({ unsaved, deletion, uploads }) => unsaved || deletion || uploads.size);
  const list = pending.map((note) => {
    const uploads = [...note.uploads].map(({ label, name, size }) => ({ label, name, size }));
    return [note.label, stateOf(note), note.deletion, uploads, lastListing(note)];
  });
  const needed = pendingUploads().map(entryOf);
  const obsolete = [...entries].filter((entry) => !needed.includes(entry));
  const sealed = list.length && (await cipherFor(own).encrypt(encodeAny(list)));
  await database('readwrite', (table) => {
    for (const entry of obsolete) table.delete(entry);
    if (sealed) table.put(sealed, own);
    else table.delete(own);
    return idb.promisifyRequest(table.transaction);
  });
  for (const entry of obsolete) entries.delete(entry);
}

async function storeContent(upload) {
  const entry = entryOf(upload);
  await idb.set(entry, await cipherFor(entry).encrypt(await upload.read()), database);
  adoptContent(upload);
}

/** From now on the file is read from the outbox first, since its original may be moved or changed. */
function adoptContent(upload) {
  entries.add(entryOf(upload));
  const readOriginal = upload.read;
  return Object.assign(upload, { kept: true, read: () => load(entryOf(upload)).catch(readOriginal) });
}

async function inherit(name) {
  const stored = await idb.keys(database);
  if (!stored.includes(name)) return;
  // An outbox of 0.2.0 has only the first three items.
  for (const [label, state, deletion, uploads = [], listing = []] of decodeAny(await load(name))) {
    const note = noteOf(label);
    note.deletion ??= deletion;
    if (listing.length) note.formerListing = listing;
    Y.applyUpdate(note, state, 'outbox');
    for (const upload of uploads) {
      if (stored.includes(entryOf(upload))) note.uploads.add(adoptContent({ ...upload, note }));
      else events.emit('notice', `${upload.name} was not kept when its window closed. Attach it again.`);
    }
  }
  entries.add(name);
  events.emit('edit');
  await inTurn(store);
}

const load = async (entry) => cipherFor(entry).decrypt(await idb.get(entry, database));
const entryOf = (upload) => `file ${upload.label}`;
const isUntried = ({ kept }) => kept === undefined;
const succeeds = (promise) => promise.then(() => true, () => false);
