// The side panel: each record as the server holds it.
import { html } from '../lib/libraries.js';
import { fill, formatSize } from './dom.js';
import { catalog, entries, seen } from './replica.js';
import { loaded, problem } from './sync.js';

export function drawServer(open) {
  const rowsOf = ({ id, label, files }) => {
    const isOpen = label === open?.label;
    return [row('Note', id, isOpen), files.map((file) => row('File', file.id, isOpen))];
  };
  fill('#records', loaded && !problem && [row('Catalog', catalog.id), entries.map(rowsOf)]);
}

function row(kind, id, isOpen) {
  const { age, size, preview } = seen.get(id) ?? {};
  return html`
    <li class=${isOpen && 'open'}>
      <b class="kind">${kind}</b>
      <span class="facts">${preview && `age ${age} · ${formatSize(size)}`}</span>
      <code class="id">${id}</code>
      <code class="ciphertext">${preview ?? 'Not downloaded by this window'}</code>
    </li>`;
}
