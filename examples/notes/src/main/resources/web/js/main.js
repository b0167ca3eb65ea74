// Opens the notebook that the link names, or starts one, and connects it to the page. The link ends
// in #<catalog ID>.<key>, and browsers never send that part to a server.
import { fromHex, random, toHex } from './bytes.js';
import { Cipher } from './cipher.js';
import { $, notify, setText } from './dom.js';
import { FilesView } from './files-view.js';
import { CATALOG, Notebook } from './notebook.js';
import { NotesView } from './notes-view.js';
import { Records } from './records.js';
import { drawServer } from './server-view.js';
import { Wire } from './wire.js';

async function openNotebook(wire) {
  if (!isSecureContext) throw new Error('Browsers offer encryption only over HTTPS or on localhost.');
  if (!location.hash) {
    const key = random(32);
    const catalog = await new Records(wire, await Cipher.of(key)).create(CATALOG, []);
    history.replaceState(null, '', `#${catalog.id}.${toHex(key)}`);
  }
  const [, id, key] = location.hash.match(/^#([1-9]\d{0,18})\.([\da-f]{64})$/i) ?? [];
  if (!id) throw new Error('This link is incomplete. Copy all of it, including the part after #.');
  return new Notebook(wire, new Records(wire, await Cipher.of(fromHex(key))), id);
}

function show(wire, notebook) {
  const notes = new NotesView(notebook, draw);
  const files = new FilesView(notebook, draw);

  function draw() {
    notes.draw();
    files.draw(notes.open);
    drawServer(notebook.stored, notes.open?.label);
    showProblem(notebook.problem);
    if (!wire.connected) showStatus('offline', notebook.unsaved ? 'Offline, changes kept' : 'Offline');
    else if (notebook.problem) showStatus('offline', 'Not in step');
    else if (!notebook.loaded) showStatus('busy', 'Opening…');
    else if (notebook.unsaved) showStatus('busy', 'Saving…');
    else showStatus('saved', 'Saved');
  }

  notebook.addEventListener('change', draw);
  notebook.addEventListener('notice', ({ detail }) => notify(detail));
  addEventListener('beforeunload', (event) => {
    if (notebook.unsaved || files.busy) event.preventDefault();
  });
  $('#share').disabled = false;
  $('#share').onclick = () =>
    navigator.clipboard.writeText(location.href).then(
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

$('#notice button').onclick = () => ($('#notice').hidden = true);
addEventListener('hashchange', () => location.reload());
try {
  const wire = new Wire();
  show(wire, await openNotebook(wire));
} catch (error) {
  showStatus('offline', 'Not open');
  showProblem(error.message);
}
