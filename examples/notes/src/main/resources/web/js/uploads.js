// Files that are attached to a note but not yet on the server. They go one after another, so they take
// the memory of one file. An upload has a `label`, a `name`, a `size` and `read()`, which gives the content.
// It gains `progress` while it is sent, `failed` if that fails, and `kept` once the outbox has tried to keep it.
import { pLimit } from '../lib/libraries.js';
import { events } from './events.js';
import { commit, createFile, filesOf, notes } from './replica.js';

const inTurn = pLimit(1);

export const pendingUploads = () => [...notes.values()].flatMap((note) => [...note.uploads]);

export function attach(note, file) {
  const read = async () => new Uint8Array(await file.arrayBuffer());
  note.uploads.add({ note, label: crypto.randomUUID(), name: file.name, size: file.size, read });
  events.emit('edit');
}

export function cancel(upload) {
  upload.note.uploads.delete(upload);
  events.emit('change');
}

export function tryAgain(upload) {
  upload.failed = false;
  events.emit('edit');
}

/** Sends what is waiting. The notes must have been read, so that a file that has arrived is recognised. */
export function sendUploads() {
  const next = () => pendingUploads().find((upload) => isWanted(upload) && !upload.failed);
  if (inTurn.pendingCount || !next()) return;
  inTurn(async () => {
    for (let upload; (upload = next()); ) {
      await send(upload).catch((error) => fail(upload, error));
      upload.progress = undefined;
      events.emit('change');
    }
  });
}

async function send(upload) {
  const { note, label } = upload;
  if (filesOf(note).some((file) => file.label === label)) return note.uploads.delete(upload);
  const file = await createFile(upload, (progress) => {
    if (!isWanted(upload)) throw new Error('The upload was called off.');
    upload.progress = progress;
    events.emit('change');
  });
  if (!isWanted(upload)) return commit([], [file]);
  note.uploads.delete(upload);
  note.files.set(file.id, file);
}

function fail(upload, error) {
  if (!isWanted(upload)) return;
  upload.failed = true;
  events.emit('notice', `Uploading ${upload.name} failed. ${error.message}`);
}

const isWanted = (upload) => upload.note.uploads.has(upload) && !upload.note.deletion;
