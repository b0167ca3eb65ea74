// Converts the first format: a note was the JSON {text, receipts}, and sessionStorage held drafts as
// {text, base, sent}. A conversion counts only once the server has accepted it, so of two windows
// that convert one note, one loses the race and takes the other's result. Merging both would double it.
import { bytesToHex, bytesToUtf8, diffWordsWithSpace, sha256, utf8ToBytes } from '../lib/libraries.js';
import { docOf, stateOf } from './note.js';
import { catalog, commit, entryOf, isJsonNote, listedRecords, noteOf, save } from './replica.js';

export async function upgrade() {
  const storageKey = `drafts ${catalog.id}`;
  const drafts = new Map(JSON.parse(sessionStorage.getItem(storageKey)));
  for (const label of drafts.keys()) if (!entryOf(label)) await save(noteOf(label));
  for (const record of listedRecords()) {
    const { label, content } = record;
    if (!isJsonNote(content) && !drafts.has(label)) continue;
    const doc = isJsonNote(content) ? docOfJson(JSON.parse(bytesToUtf8(content))) : docOf(content);
    if (drafts.has(label)) addDraft(doc, drafts.get(label));
    await commit([[record, stateOf(doc)]]);
  }
  sessionStorage.removeItem(storageKey);
}

function docOfJson({ text, receipts = [] }) {
  const doc = docOf();
  doc.getText().insert(0, text);
  for (const receipt of receipts) doc.getMap('receipts').set(receipt, true);
  return doc;
}

/** A receipt proves that a write arrived. A note without any was made anew, and lacks the draft's base. */
function addDraft(doc, draft) {
  const receipts = doc.getMap('receipts');
  const own = bytesToHex(sha256(utf8ToBytes(JSON.stringify(draft))));
  if (receipts.has(own)) return;
  const base = draft.sent.find(({ receipt }) => receipts.has(receipt))?.text ?? (receipts.size ? draft.base : '');
  rewrite(doc, merge(base, draft.text, doc.getText().toString()));
  receipts.set(own, true);
}

/** Replays each version as an edit of `base`, and lets Yjs combine them. */
function merge(base, ...versions) {
  const start = stateOf(docOfJson({ text: base }));
  const edited = [...new Set(versions)].map((version) => stateOf(rewrite(docOf(start), version)));
  return docOf(...edited).getText().toString();
}

function rewrite(doc, target) {
  const step = ({ value, added, removed }) =>
    added ? { insert: value } : { [removed ? 'delete' : 'retain']: value.length };
  doc.getText().applyDelta(diffWordsWithSpace(doc.getText().toString(), target).map(step));
  return doc;
}
