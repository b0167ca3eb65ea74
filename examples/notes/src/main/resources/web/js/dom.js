// Tools for the views. Text reaches the page through textContent only, never as markup.

export const $ = (selector, root = document) => root.querySelector(selector);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Shows one copy of the list's <template> for each item. Rows are reused, so they keep the focus. */
export function fillList(list, items, keyOf, fill) {
  const rows = new Map([...list.querySelectorAll(':scope > li')].map((row) => [row.dataset.key, row]));
  const keys = new Set(items.map(keyOf));
  rows.forEach((row, key) => keys.has(key) || row.remove());
  let previous = $('template', list);
  for (const item of items) {
    const row = rows.get(keyOf(item)) ?? $('template', list).content.firstElementChild.cloneNode(true);
    row.dataset.key = keyOf(item);
    fill(row, item);
    if (previous.nextElementSibling !== row) previous.after(row);
    previous = row;
  }
}

export function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function confirmDeletion(question, onConfirmed) {
  setText($('#confirm h2'), question);
  $('#confirm .danger').onclick = () => {
    // Closing gives the focus back, so it comes before the caller moves the focus on.
    $('#confirm').close();
    onConfirmed();
  };
  $('#confirm').showModal();
}

export function notify(message) {
  setText($('#notice p'), message);
  $('#notice').hidden = false;
  $('#notice').scrollIntoView({ block: 'nearest' });
}
