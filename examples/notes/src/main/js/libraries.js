// What the page uses from npm. The build bundles this file into web/lib/libraries.js.
export { insertNewline, standardKeymap } from '@codemirror/commands';
export { EditorView, keymap, placeholder } from '@codemirror/view';
export { diffWordsWithSpace } from 'diff';
export { decodeAny, encodeAny, fromBase64, toBase64 } from 'lib0/buffer';
export { digest as sha256 } from 'lib0/hash/sha256';
export { io } from 'socket.io-client';
export { yCollab, yUndoManagerKeymap } from 'y-codemirror.next';
export * as Y from 'yjs';
