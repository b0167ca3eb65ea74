// What the page uses from npm. The build bundles this file into web/lib/libraries.js.
export { insertNewline, standardKeymap } from '@codemirror/commands';
export { Decoration, EditorView, keymap, placeholder } from '@codemirror/view';
export * from '@noble/ciphers/utils.js';
export { gcm } from '@noble/ciphers/webcrypto.js';
export { sha256 } from '@noble/hashes/sha2.js';
export { diffWordsWithSpace } from 'diff';
export { delay, differenceBy, escapeRegExp, isEqual, retry, sumBy, unionBy } from 'es-toolkit';
export { html, render } from 'htm/preact';
export * as idb from 'idb-keyval';
export { decodeAny, encodeAny } from 'lib0/buffer';
export { createNanoEvents } from 'nanoevents';
export { default as pLimit } from 'p-limit';
export { default as prettyBytes } from 'pretty-bytes';
export { io } from 'socket.io-client';
export { yCollab, yUndoManagerKeymap } from 'y-codemirror.next';
export * as Y from 'yjs';
