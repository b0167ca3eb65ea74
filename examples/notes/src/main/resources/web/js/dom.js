// Tools for the views. Preact never parses what it is given as markup.
import { prettyBytes, render } from '../lib/libraries.js';

export const $ = (selector) => document.querySelector(selector);
export const fill = (selector, content) => render(content, $(selector));
export const formatSize = (bytes) => prettyBytes(bytes, { binary: true });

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
