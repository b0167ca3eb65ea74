// What the user is looking for. The browser's Find cannot do this: the editor draws only the lines in view.
import { escapeRegExp } from '../lib/libraries.js';
import { events } from './events.js';
import { filesOf } from './replica.js';

/** Undefined while there is no search. */
export let pattern;

export function searchFor(words) {
  // An accented letter has two spellings in Unicode, and macOS names files in the rarer one.
  const spellings = ['NFC', 'NFD'].map((form) => escapeRegExp(words.normalize(form)));
  pattern = words ? new RegExp(spellings.join('|'), 'giu') : undefined;
  events.emit('search');
  events.emit('change');
}

/** Whether a note's text, or the name of one of its files, matches. Without a search, every note does. */
export const isFound = (note) =>
  !pattern || [note.text.toString(), ...filesOf(note).map(({ name }) => name)].some((text) => text.search(pattern) >= 0);

export const matchesIn = (text) =>
  pattern ? Array.from(text.matchAll(pattern), ({ 0: found, index }) => ({ from: index, to: index + found.length })) : [];
