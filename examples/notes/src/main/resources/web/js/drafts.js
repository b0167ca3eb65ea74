// Text that the server has not confirmed yet. It is kept in sessionStorage, so it survives a reload.
//
// Each write leaves a receipt in the note, which later writers carry along. A window that missed the
// reply to a write finds its receipt, or does not, and so neither drops the text nor adds it twice.
import { merge } from './merge.js';

const REMEMBERED_WRITERS = 32;

export class Drafts {
  #writer = crypto.randomUUID().slice(0, 8);
  #writes = 0;
  #storageKey;
  /** By label: {text, base, version, sent}. `text` was typed over `base`, which is that version's. */
  #drafts;

  constructor(notebookId) {
    this.#storageKey = `drafts ${notebookId}`;
    this.#drafts = new Map(JSON.parse(sessionStorage.getItem(this.#storageKey)));
  }

  get labels() {
    return [...this.#drafts.keys()];
  }

  textOf(label) {
    return this.#drafts.get(label)?.text;
  }

  /** Records typing over a note's record, if it has one. */
  edit(label, text, record) {
    const draft = this.#drafts.get(label) ?? { base: record?.value.text ?? '', version: versionOf(record), sent: [] };
    this.#drafts.set(label, { ...draft, text });
    this.#store();
  }

  /** Returns the value to write over `record`, and remembers that it may have been written. */
  send(label, record) {
    const { text, sent } = this.#drafts.get(label);
    const receipt = `${this.#writer}.${++this.#writes}`;
    sent.push({ receipt, text });
    this.#store();
    const others = record.value.receipts.filter((other) => !other.startsWith(this.#writer));
    return { text, receipts: [receipt, ...others].slice(0, REMEMBERED_WRITERS) };
  }

  /** Moves a draft onto the note's latest record, and drops it once that has all of it. */
  rebase(record) {
    const draft = this.#drafts.get(record.label);
    if (!draft || draft.version === versionOf(record)) return;
    const { text: theirs, receipts } = record.value;
    const written = draft.sent.find(({ receipt }) => receipts.includes(receipt));
    const text = merge(written?.text ?? draft.base, draft.text, theirs);
    if (text === theirs) this.#drafts.delete(record.label);
    else this.#drafts.set(record.label, { text, base: theirs, version: versionOf(record), sent: [] });
    this.#store();
  }

  #store() {
    try {
      sessionStorage.setItem(this.#storageKey, JSON.stringify([...this.#drafts]));
    } catch {
      // Over the quota. An older copy would be merged wrongly, and the page still asks before it closes.
      sessionStorage.removeItem(this.#storageKey);
    }
  }
}

const versionOf = (record) => record && `${record.id} ${record.link.age}`;
