// The side panel: each record as the server holds it.
import { toHex } from './bytes.js';
import { $, fillList, formatSize, setText } from './dom.js';

export function drawServer(stored, openLabel) {
  fillList($('#records'), stored, ({ id }) => id, (row, { kind, note, id, age, size, preview }) => {
    row.classList.toggle('open', !!note && note === openLabel);
    setText($('.kind', row), kind);
    setText($('.id', row), id);
    setText($('.facts', row), preview ? `age ${age} · ${formatSize(size)}` : '');
    setText($('.ciphertext', row), preview ? toHex(preview) : 'Not downloaded by this window');
  });
}
