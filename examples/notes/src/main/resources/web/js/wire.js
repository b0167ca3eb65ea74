// The ulda:* commands over Socket.IO. What does not fit one packet goes through ulda:transfer.
import { io, pLimit, retry, sumBy } from '../lib/libraries.js';
import { events } from './events.js';

const BATCH = 64;
const PART = 1024 * 1024;
const OVERDUE_MS = 5000;
const GIVE_UP_MS = 60_000;

export const socket = io({ auth: { uldaTransfer: 1 }, reconnectionDelay: 300, reconnectionDelayMax: 2000 });
/** The commands whose reply is late. The link may only be slow, so it is left to the heartbeat to close it. */
export const overdue = new Set();
/** A connection holds one upload and one large read, so transfers take turns. */
const inTurn = pLimit(1);

// By default the client drops the connection above 10 attachments, which is a read of six records.
socket.io.decoder.opts.maxAttachments = 2 * BATCH;
for (const event of ['connect', 'disconnect', 'connect_error']) {
  socket.on(event, () => {
    // Socket.IO gives up when it is turned away, as it can be by a server that is stopping.
    if (!socket.active) setTimeout(() => socket.connect(), 1000);
    events.emit('change');
  });
}

/** No reply came, so a write may or may not have happened. A refusal has its code as its `cause`. */
export class Unanswered extends Error {}

/** Repeats `attempt`, which must be safe to repeat, until the server has answered it. */
export const persist = (attempt) => retry(attempt, { delay: 300, shouldRetry: (error) => error instanceof Unanswered });

export const received = ({ id, witness, payload }) => ({
  id,
  witness: new Uint8Array(witness),
  payload: new Uint8Array(payload),
});

/** Reads records, and subscribes to them. */
export async function read(ids, onProgress) {
  if (!ids.length) return [];
  try {
    if (ids.length <= BATCH) return (await send('read', ids)).data.map(received);
  } catch (error) {
    if (error.cause !== 'too_large') throw error;
  }
  if (ids.length === 1) return [await inTurn(readParts, ids[0], onProgress)];
  const half = ids.length >> 1;
  return [...(await read(ids.slice(0, half))), ...(await read(ids.slice(half)))];
}

/** Writes all records or none. */
export function write(action, records, onProgress) {
  const entries = records.map(({ id, witness, payload }) => ({ id, witness, payload }));
  const fits = entries.length <= BATCH && sumBy(entries, ({ payload }) => payload?.length ?? 0) <= PART;
  return fits ? send(action, entries) : inTurn(writeParts, action, entries, onProgress);
}

async function readParts(id, onProgress) {
  let record;
  let offset = 0;
  do {
    const { data } = await send('transfer', { kind: 'read', resourceId: id, offset });
    const part = received(data);
    record ??= { ...part, payload: new Uint8Array(data.total) };
    record.payload.set(part.payload, offset);
    offset += part.payload.length;
    onProgress?.(offset / data.total);
  } while (offset < record.payload.length);
  return record;
}

async function writeParts(action, entries, onProgress) {
  const { token } = await send('transfer', { kind: 'begin', action, count: entries.length });
  const stage = (kind, fields) => send('transfer', { kind, token, ...fields });
  try {
    for (const { id, witness, payload } of entries) {
      if (!payload) await stage('append', { items: [{ id, witness }] });
      const total = payload?.length ?? 0;
      for (let offset = 0; offset < total; offset += PART) {
        const part = payload.slice(offset, offset + PART);
        await stage('part', { resourceId: id, witness, total, offset, payload: part });
        onProgress?.((offset + part.length) / total);
      }
    }
  } catch (error) {
    await Promise.allSettled([stage('cancel')]);
    throw error;
  }
  return stage('commit');
}

async function send(command, body) {
  // Socket.IO would keep the command for the next connection, where it would be out of date.
  if (!socket.connected) throw new Unanswered();
  const timer = setTimeout(() => {
    overdue.add(timer);
    events.emit('change');
  }, OVERDUE_MS);
  const reply = await socket.timeout(GIVE_UP_MS).emitWithAck(`ulda:${command}`, body).catch(() => undefined);
  clearTimeout(timer);
  if (overdue.delete(timer)) events.emit('change');
  if (!reply) throw new Unanswered();
  if (!reply.ok) throw new Error(`The server refused a request (${reply.error}).`, { cause: reply.error });
  return reply;
}
