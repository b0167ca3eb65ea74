// Keeps what the server has not confirmed in sessionStorage, encrypted, so that it survives a reload.
import { decodeAny, encodeAny, fromBase64, toBase64 } from '../lib/libraries.js';

/** Returns the {drafts, requests} that the last page left, and a function to `keep` the next ones. */
export async function openOutbox(notebookId, cipher) {
  const name = `outbox ${notebookId}`;
  const left = sessionStorage.getItem(name);
  let started = 0;
  let finished = 0;

  async function keep(drafts, requests) {
    const turn = ++started;
    const sealed = drafts.length + requests.length > 0 && (await cipher.encrypt(encodeAny({ drafts, requests }), name));
    if (turn < finished) return;
    finished = turn;
    sessionStorage.removeItem(name);
    try {
      if (sealed) sessionStorage.setItem(name, toBase64(sealed));
    } catch {
      // The quota is used up. The changes are still in memory, and the page asks before it closes.
    }
  }

  return { drafts: [], requests: [], ...(left && decodeAny(await cipher.decrypt(fromBase64(left), name))), keep };
}
