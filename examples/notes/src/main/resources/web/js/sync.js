// Keeps this window in step with the server, in rounds: each catches up, then sends what is unconfirmed.
// So a write that fails, by a conflict or a lost reply, is never replayed. The next round starts afresh.
import { delay, pLimit } from '../lib/libraries.js';
import { events } from './events.js';
import { carryOutDeletion, pendingNotes } from './notebook.js';
import { readAll, readNew, receive, save } from './replica.js';
import { upgrade } from './upgrade.js';
import { sendUploads } from './uploads.js';
import { Unanswered, received, socket } from './wire.js';

/** A write wins only if no other came during its round trip, so a fast window leaves gaps for slow ones. */
const PAUSE_AFTER_SAVE_MS = 750;
const PAUSE_AFTER_FAILURE_MS = 1000;

/** Why the last round failed. */
export let problem;
/** Whether every note has been read at least once. */
export let loaded = false;
/** Whether every note has been read since the last failure or lost connection. */
export let upToDate = false;

const publish = () => events.emit('change');
const inTurn = pLimit(1);
const inbox = [];
let stale = true;
let pausing = false;

export function startSync() {
  events.on('edit', advance);
  socket.on('disconnect', () => (upToDate = false));
  socket.on('connect', readAgain);
  socket.on('ulda:changed.part', ({ kind }) => kind === 'end' && readAgain());
  socket.on('ulda:changed', ({ updated }) => {
    inbox.push(...updated.map(received));
    advance();
  });
  advance();
}

function advance() {
  if (socket.connected && !inTurn.pendingCount) inTurn(() => round().catch(recover).then(publish));
  publish();
}

function readAgain() {
  stale = true;
  advance();
}

async function round() {
  if (stale) {
    stale = false;
    await readAll();
  }
  while (inbox.length) await receive(inbox.shift());
  await readNew();
  await upgrade();
  loaded = upToDate = true;
  sendUploads();
  publish();

  const drafts = pendingNotes().filter(({ deletion }) => !deletion);
  if (drafts.length && !pausing) {
    for (const note of drafts) await save(note);
    pause();
  }
  for (const note of pendingNotes()) if (note.deletion) await carryOutDeletion(note);
  problem = undefined;
}

async function pause() {
  pausing = true;
  await delay(PAUSE_AFTER_SAVE_MS);
  pausing = false;
  advance();
}

async function recover(error) {
  // The write that won is announced before the refusal. Reading it again would waste the gap after it.
  if (error.cause === 'conflict' && inbox.length) return;
  if (error.cause !== 'conflict' && !(error instanceof Unanswered)) {
    upToDate = false;
    // A note that is gone was deleted after the catalog was read, and the next read will agree.
    if (error.cause !== 'not_found') problem = error.message;
    publish();
    await delay(PAUSE_AFTER_FAILURE_MS);
  }
  readAgain();
}
