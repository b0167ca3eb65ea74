import { createNanoEvents } from '../lib/libraries.js';

/** `edit`: the user has changed a note. `change`: anything has changed. `notice`: a message for the user. */
export const events = createNanoEvents();
