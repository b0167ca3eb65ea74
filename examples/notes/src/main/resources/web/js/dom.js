// Tools for the views. Preact never parses what it is given as markup.
import { prettyBytes, render } from '../lib/libraries.js';

export const $ = (selector) => document.querySelector(selector);
export const fill = (selector, content) => render(content, $(selector));
export const formatSize = (bytes) => prettyBytes(bytes, { binary: true });

/** Makes a list of buttons one stop for Tab, with the arrow keys to move in it. Returns its `fill`. */
export function singleTabStop(selector) {
  const list = $(selector);
  const buttons = () => [...list.querySelectorAll('button')];
  const placeStop = () => {
    const stop = list.querySelector(':focus') ?? list.querySelector('[aria-current="true"]') ?? buttons()[0];
    for (const button of buttons()) button.tabIndex = button === stop ? 0 : -1;
  };
  list.addEventListener('focusin', placeStop);
  list.onkeydown = (event) => {
    const all = buttons();
    const at = all.indexOf(event.target);
    const moves = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: all.length - 1 };
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    all[moves[event.key]]?.focus();
  };
  return (content) => {
    fill(selector, content);
    placeStop();
  };
}

export function confirmDeletion(question, remove, moveFocus) {
  fill('#confirm h2', question);
  $('#confirm .danger').onclick = () => {
    // Closing gives the focus back, so it has to come first.
    $('#confirm').close();
    remove();
    moveFocus();
  };
  $('#confirm').showModal();
}
