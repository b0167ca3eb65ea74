// Converts the first format: a note was the JSON {text, receipts}, and sessionStorage held drafts as
// {text, base, sent}. A conversion counts only once the server has accepted it, so of two windows
// that convert one note, one loses the race and takes the other's result. Merging both would double it.
import { Y, diffWordsWithSpace, sha256 } from '../lib/libraries.js';
import { fromUtf8, toHex, utf8 } from './bytes.js';
import { docOf, stateOf } from './note.js';

/** No Yjs state starts like this: it would list 123 clients, of which the highest has the number 116. */
export const isOld = (content) => fromUtf8(content.subarray(0, 8)) === '{"text":';

export class Upgrade {
  #storageKey;
  /** By label: the drafts that are not yet known to be in their notes. */
  #drafts;

  constructor(notebookId) {
    this.#storageKey = `drafts ${notebookId}`;
    this.#drafts = new Map(JSON.parse(sessionStorage.getItem(this.#storageKey)));
  }

  get labels() {
    return [...this.#drafts.keys()];
  }

  /** Returns whether a record has to be converted. A draft that it turns out to include is forgotten. */
  check({ label, content }) {
    if (isOld(content)) return true;
    const draft = this.#drafts.get(label);
    if (draft && docOf(content).getMap('receipts').has(receiptOf(draft))) {
      this.#drafts.delete(label);
      if (this.#drafts.size) sessionStorage.setItem(this.#storageKey, JSON.stringify([...this.#drafts]));
      else sessionStorage.removeItem(this.#storageKey);
    }
    return this.#drafts.has(label);
  }

  /** Returns a record's content as a Yjs state that includes the note's draft, if there is one. */
  convert({ label, content }) {
    const doc = isOld(content) ? docOfOld(JSON.parse(fromUtf8(content))) : docOf(content);
    const receipts = doc.getMap('receipts');
    const draft = this.#drafts.get(label);
    if (draft) {
      // A receipt proves that a write arrived. A note without any was made anew, and lacks the base.
      const base = draft.sent.find(({ receipt }) => receipts.has(receipt))?.text ?? (receipts.size ? draft.base : '');
      rewrite(doc.getText(), merge(base, draft.text, doc.getText().toString()));
      receipts.set(receiptOf(draft), true);
    }
    return stateOf(doc);
  }
}

const receiptOf = (draft) => toHex(sha256(utf8(JSON.stringify(draft))));

function docOfOld({ text, receipts = [] }) {
  const doc = new Y.Doc();
  doc.getText().insert(0, text);
  for (const receipt of receipts) doc.getMap('receipts').set(receipt, true);
  return doc;
}

/** Replays each version as an edit of `base`, and lets Yjs combine them. */
function merge(base, ...versions) {
  const start = stateOf(docOfOld({ text: base }));
  const edited = [...new Set(versions)].map((version) => stateOf(rewrite(docOf(start).getText(), version).doc));
  return docOf(...edited).getText().toString();
}

function rewrite(text, target) {
  const step = ({ value, added, removed }) => (added ? { insert: value } : { [removed ? 'delete' : 'retain']: value.length });
  text.applyDelta(diffWordsWithSpace(text.toString(), target).map(step));
  return text;
}
