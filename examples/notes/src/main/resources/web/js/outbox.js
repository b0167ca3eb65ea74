// Keeps what the server has not confirmed in IndexedDB, encrypted. Each page has an outbox of its own, and
// holds a lock on it. When the page is reloaded, is closed or crashes, a later page takes the outbox over.
import { Y, decodeAny, encodeAny, idb, pLimit } from '../lib/libraries.js';
import { cipherFor } from './cipher.js';
import { events } from './events.js';
import { stateOf } from './note.js';
import { pendingNotes } from './notebook.js';
import { noteOf } from './replica.js';

const inTurn = pLimit(1);
let own;

export async function openOutbox(catalogId) {
  own = `${catalogId} ${crypto.randomUUID()}`;
  navigator.locks.request(own, () => new Promise(() => {}));
  events.on('change', () => inTurn.pendingCount || inTurn(store));
  for (const name of await idb.keys()) {
    if (name.startsWith(`${catalogId} `)) navigator.locks.request(name, () => inherit(name));
  }
}

async function store() {
  const pending = pendingNotes().map((note) => [note.label, stateOf(note), note.deletion]);
  await (pending.length ? idb.set(own, await cipherFor(own).encrypt(encodeAny(pending))) : idb.del(own));
}

async function inherit(name) {
  const sealed = await idb.get(name);
  if (!sealed) return;
  for (const [label, state, deletion] of decodeAny(await cipherFor(name).decrypt(sealed))) {
    noteOf(label).deletion ??= deletion;
    Y.applyUpdate(noteOf(label), state, 'outbox');
  }
  events.emit('edit');
  await inTurn(store);
  await idb.del(name);
}
