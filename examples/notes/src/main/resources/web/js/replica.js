// This window's copy of the notebook's records: a catalog, one for each note and one for each file.
import { bytesToHex, bytesToUtf8, differenceBy, hexToBytes, isEqual, unionBy, utf8ToBytes } from '../lib/libraries.js';
import { seal, unseal } from './cipher.js';
import { events } from './events.js';
import { Note } from './note.js';
import * as wire from './wire.js';
import { ageOf, firstLink, nextLink, witnessOf } from './witness.js';

const CATALOG = 'catalog';
const PREVIEW_BYTES = 48;

export let catalog = { label: CATALOG };
/** The catalog's content: {id, label, files} for each note, newest first. */
export let entries = [];
/** By label. A note that another window has deleted stays here, because it may be typed in again. */
export const notes = new Map();
/** By ID: the {age, size, preview} of each record that this window has sent or received. */
export const seen = new Map();

export const entryOf = (label) => entries.find((entry) => entry.label === label);
export const listedRecords = () => entries.filter(isRead).map(({ label }) => noteOf(label).record);
export const noteOf = (label) => notes.get(label) ?? notes.set(label, new Note(label)).get(label);
/** No Yjs state starts like this: it would list 123 clients, of which the highest has the number 116. */
export const isJsonNote = (content) => bytesToUtf8(content.subarray(0, 8)) === '{"text":';
export const createCatalog = () => create(CATALOG, utf8ToBytes('[]'));

/** The files that the catalog lists for a note, or did when it last had the note. */
export const lastListing = (note) => entryOf(note.label)?.files ?? note.formerListing;
/** The files that were deleted with a note that is still in this window. */
export const lostFiles = (note) => (entryOf(note.label) ? [] : note.formerListing);
export const lostFilesMessage = (files) =>
  `Its attachments were deleted, and cannot be brought back: ${files.map(({ name }) => name).join(', ')}.`;

export function filesOf(note) {
  const listed = lastListing(note).map((file) => [file.id, file]);
  return [...new Map([...listed, ...note.files]).values()].filter(Boolean);
}

export async function readAll() {
  await read([catalog]).catch((error) => {
    throw error.cause === 'not_found' ? new Error('This server has no notebook for this link.') : error;
  });
  await read(listedRecords());
}

export const readNew = () => read(entries.filter((entry) => !isRead(entry)));

export async function receive(stored) {
  const known = [catalog, ...listedRecords()].find(({ id }) => id === stored.id);
  // A read may have overtaken the notification.
  if (known && ageOf(stored.witness) > known.link.age) adopt(await unseal(known, stored));
}

/** Writes each [record, content] and deletes each {id, lastWitness}, all or none. */
export async function commit(updates, doomed = []) {
  const written = await Promise.all(updates.map(([old, content]) => seal(old, nextLink(old.link), content)));
  const deleted = doomed.map(({ id, lastWitness }) => ({ id, witness: hexToBytes(lastWitness) }));
  await wire.write(doomed.length ? 'delete' : 'update', [...written, ...deleted]);
  written.forEach(adopt);
}

/** Stores a note, and brings the catalog and the note's files into line with it in the same write. */
export async function save(note) {
  const { label } = note;
  const old = entryOf(label);
  // A record is created empty, so one that stays unlisted holds no text, and serves the next try.
  if (!old && note.record?.link.age !== 0) note.record = await create(label, new Uint8Array());
  await forgetDeletedFiles(note);
  const entry = { id: note.record.id, label, files: filesOf(note) };
  const updates = [[note.record, note.state]];
  if (!old) updates.push(catalogUpdate([entry, ...entries]));
  else if (!isEqual(entry, old)) updates.push(catalogUpdate(entries.with(entries.indexOf(old), entry)));
  await commit(updates, differenceBy(listedFiles(note), entry.files, idOf)).catch((error) => {
    // An earlier try may have listed that record, and another window may have deleted it since.
    if (!old && error.cause === 'not_found') note.record = undefined;
    throw error;
  });
}

export async function unlist(note) {
  const entry = entryOf(note.label);
  if (entry) {
    await forgetDeletedFiles(note);
    const doomed = [handleOf(note.record), ...unionBy(entry.files, filesOf(note), idOf)];
    await commit([catalogUpdate(entries.filter((other) => other !== entry))], doomed);
  }
  notes.delete(note.label);
}

/** A file never changes, so its listing carries the witness that deletes it. That saves a download. */
export async function createFile({ label, name, size, read }, onProgress) {
  onProgress(0);
  const record = await create(label, await read(), onProgress);
  return { ...handleOf(see(record)), name, size };
}

export async function download(file, onProgress) {
  onProgress(0);
  const [stored] = await wire.persist(() => wire.read([file.id], onProgress));
  return see(await unseal(file, stored)).content;
}

/** After a lost reply nobody knows the record's ID, so it is created again. */
async function create(label, content, onProgress) {
  const record = await seal({ label }, firstLink(), content);
  const { data } = await wire.persist(() => wire.write('create', [record], onProgress));
  return { ...record, id: data[0] };
}

/**
 * A note that comes back still names the files that were deleted with it. The server refuses any witness
 * of age 0, so offering one is harmless, and the refusal says without a download whether a file exists.
 */
async function forgetDeletedFiles(note) {
  const probe = (file) =>
    wire.write('delete', [{ id: file.id, witness: witnessOf(firstLink()) }]).catch((error) => {
      if (!['not_found', 'conflict'].includes(error.cause)) throw error;
      return error.cause === 'not_found' ? [file] : [];
    });
  const gone = (await Promise.all(differenceBy(filesOf(note), listedFiles(note), idOf).map(probe))).flat();
  for (const { id } of gone) note.files.set(id, null);
  if (gone.length && !entryOf(note.label)) events.emit('notice', `A deleted note is back. ${lostFilesMessage(gone)}`);
}

async function read(known) {
  const found = await wire.read(known.map(idOf));
  for (const [i, stored] of found.entries()) adopt(await unseal(known[i], stored));
}

function adopt(record) {
  const { label, content } = see(record);
  if (label === CATALOG) {
    catalog = record;
    for (const note of notes.values()) note.formerListing = lastListing(note);
    entries = JSON.parse(bytesToUtf8(content));
  } else {
    noteOf(label).record = record;
    if (!isJsonNote(content)) noteOf(label).confirm(content);
  }
}

function see(record) {
  const { id, link, payload } = record;
  seen.set(id, { age: link.age, size: payload.length, preview: bytesToHex(payload.subarray(0, PREVIEW_BYTES)) });
  return record;
}

const idOf = ({ id }) => id;
const isRead = ({ id, label }) => notes.get(label)?.record?.id === id;
const listedFiles = ({ label }) => entryOf(label)?.files ?? [];
const catalogUpdate = (listed) => [catalog, utf8ToBytes(JSON.stringify(listed))];
const handleOf = ({ id, label, link }) => ({ id, label, lastWitness: bytesToHex(witnessOf(nextLink(link))) });
