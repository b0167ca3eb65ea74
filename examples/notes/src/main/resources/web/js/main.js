// Opens the notebook that the link names, or starts one, and connects it to the page. The link ends
// in #<catalog ID>.<key>, and browsers never send that part to a server.
import { fromHex, random, toHex } from './bytes.js';
import { Cipher } from './cipher.js';
import { $, notify, setText } from './dom.js';
import { FilesView } from './files-view.js';
import { Notebook } from './notebook.js';
import { NotesView, focusList } from './notes-view.js';
import { openOutbox } from './outbox.js';
import { Records } from './records.js';
import { CATALOG, catalogOf } from './replica.js';
import { drawServer } from './server-view.js';
import { Wire } from './wire.js';

async function openNotebook(wire) {
  if (!isSecureContext) throw new Error('Browsers offer encryption only over HTTPS or on localhost.');
  if (!location.href.includes('#')) {
    const key = random(32);
    const catalog = await new Records(wire, await Cipher.of(key)).create(CATALOG, catalogOf([]));
    history.replaceState(null, '', `#${catalog.id}.${toHex(key)}`);
  }
  const [, id, key] = location.hash.match(/^#([1-9]\d{0,18})\.([\da-f]{64})$/i) ?? [];
  if (!id || BigInt(id) >= 2n ** 63n) throw new Error('This link is incomplete or damaged. Copy all of it again.');
  const cipher = await Cipher.of(fromHex(key));
  return new Notebook(id, wire, new Records(wire, cipher), await openOutbox(id, cipher));
}

function show(wire, notebook) {
  // The address bar keeps another link if the user enters one and then decides to stay.
  const link = location.href;
  const notes = new NotesView(notebook, draw);
  const files = new FilesView(notebook, draw);

  function draw() {
    notes.draw();
    files.draw(notes.open);
    drawServer(notebook.stored, notes.open?.label);
    showProblem(notebook.problem);
    const kept = notebook.unsaved ? ', changes kept' : '';
    if (!wire.connected) showStatus('offline', `Offline${kept}`);
    else if (wire.silent) showStatus('offline', `No reply${kept}`);
    else if (notebook.problem) showStatus('offline', 'Not in step');
    else if (!notebook.upToDate) showStatus('busy', 'Opening…');
    else if (notebook.unsaved) showStatus('busy', 'Saving…');
    else showStatus('saved', 'Saved');
  }

  notebook.addEventListener('change', draw);
  notebook.addEventListener('notice', ({ detail }) => notify(detail));
  addEventListener('beforeunload', (event) => {
    if (notebook.unsaved) event.preventDefault();
  });
  $('#share').disabled = false;
  $('#share').onclick = () =>
    navigator.clipboard.writeText(link).then(
      () => notify('Link copied. Whoever has it can read and change this notebook.'),
      () => notify('The browser did not allow that. Copy the link from the address bar.'),
    );
}

function showStatus(state, text) {
  $('#status').dataset.state = state;
  setText($('#status'), text);
}

function showProblem(message = '') {
  $('#problem').hidden = !message;
  setText($('#problem'), message);
}

$('#notice button').onclick = () => {
  $('#notice').hidden = true;
  focusList();
};
addEventListener('hashchange', () => location.reload());
try {
  const wire = new Wire();
  show(wire, await openNotebook(wire));
} catch (error) {
  showStatus('offline', 'Not open');
  showProblem(error.message);
}
