// The ulda:* commands over Socket.IO. What does not fit one packet goes through ulda:transfer.
import { io } from '../lib/libraries.js';

const BATCH = 64;
const PART = 1024 * 1024;
const OVERDUE_MS = 5000;
const GIVE_UP_MS = 60_000;

/** The server said no, and changed nothing. */
export class Refused extends Error {
  constructor(code) {
    super(`The server refused a request (${code}).`);
    this.code = code;
  }
}

/** No reply came, so a write may or may not have happened. */
export class Unanswered extends Error {}

/** Fires `connection` when `connected` or `silent` changes, `changed` with updated records, and `stale`. */
export class Wire extends EventTarget {
  #socket = io({ auth: { uldaTransfer: 1 }, reconnectionDelay: 300, reconnectionDelayMax: 2000 });
  #transfers = Promise.resolve();
  #overdue = new Set();

  constructor() {
    super();
    // By default the client drops the connection above 10 attachments, which is a read of six records.
    this.#socket.io.decoder.opts.maxAttachments = 2 * BATCH;
    for (const event of ['connect', 'disconnect', 'connect_error']) {
      this.#socket.on(event, () => {
        // Socket.IO gives up when it is turned away, as it can be by a server that is stopping.
        if (!this.#socket.active) setTimeout(() => this.#socket.connect(), 1000);
        this.#fire('connection');
      });
    }
    this.#socket.on('connect', () => this.#fire('stale'));
    this.#socket.on('ulda:changed', ({ updated }) => this.#fire('changed', updated.map(received)));
    this.#socket.on('ulda:changed.part', ({ kind }) => kind === 'end' && this.#fire('stale'));
  }

  get connected() {
    return this.#socket.connected;
  }

  /** Whether a reply is overdue. The link may only be slow, so it is left to the heartbeat to close it. */
  get silent() {
    return this.#overdue.size > 0;
  }

  /** Reads records, and subscribes to them. */
  async read(ids, onProgress) {
    try {
      if (ids.length <= BATCH) return (await this.#send('read', ids)).data.map(received);
    } catch (error) {
      if (error.code !== 'too_large') throw error;
    }
    if (ids.length === 1) return [await this.#inTurn(() => this.#readParts(ids[0], onProgress))];
    const half = ids.length >> 1;
    return [...(await this.read(ids.slice(0, half))), ...(await this.read(ids.slice(half)))];
  }

  /** Creates one record and returns its ID. After a lost reply nobody knows that, so it starts over. */
  async create(entry, onProgress) {
    return (await this.persist(() => this.write('create', [entry], onProgress))).data[0];
  }

  /** Applies all entries or none. */
  write(action, entries, onProgress) {
    const fits = entries.length <= BATCH && entries.every(({ payload }) => !payload || payload.length <= PART);
    return fits ? this.#send(action, entries) : this.#inTurn(() => this.#writeParts(action, entries, onProgress));
  }

  /** Repeats `attempt`, which must be safe to repeat, until the server has answered it. */
  async persist(attempt) {
    for (;;) {
      if (!this.connected) await new Promise((resolve) => this.#socket.once('connect', resolve));
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
      }
    }
  }

  async #readParts(id, onProgress) {
    let record;
    let offset = 0;
    do {
      const { data } = await this.#send('transfer', { kind: 'read', resourceId: id, offset });
      const part = received(data);
      record ??= { id, witness: part.witness, payload: new Uint8Array(data.total) };
      record.payload.set(part.payload, offset);
      offset += part.payload.length;
      onProgress?.(offset / data.total);
    } while (offset < record.payload.length);
    return record;
  }

  async #writeParts(action, entries, onProgress) {
    const { token } = await this.#send('transfer', { kind: 'begin', action, count: entries.length });
    const stage = (kind, fields) => this.#send('transfer', { kind, token, ...fields });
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

  /** A connection holds one upload and one large read, so transfers take turns. */
  #inTurn(transfer) {
    const result = this.#transfers.then(transfer);
    this.#transfers = Promise.allSettled([result]);
    return result;
  }

  async #send(command, body) {
    // Socket.IO would keep the command for the next connection, where it would be out of date.
    if (!this.connected) throw new Unanswered();
    const timer = setTimeout(() => {
      this.#overdue.add(timer);
      this.#fire('connection');
    }, OVERDUE_MS);
    const reply = await this.#socket.timeout(GIVE_UP_MS).emitWithAck(`ulda:${command}`, body).catch(() => undefined);
    clearTimeout(timer);
    if (this.#overdue.delete(timer)) this.#fire('connection');
    if (!reply) throw new Unanswered();
    if (!reply.ok) throw new Refused(reply.error);
    return reply;
  }

  #fire(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

const received = ({ id, witness, payload }) => ({
  id,
  witness: new Uint8Array(witness),
  payload: new Uint8Array(payload),
});
