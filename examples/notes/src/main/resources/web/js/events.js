import { createNanoEvents } from '../lib/libraries.js';

/**
 * `edit`: the user has changed a note. `change`: anything has changed. `notice`: a message for the user.
 * `open`: another note is in the editor. `search`: other words are sought. `kept`: the outbox has been written.
 */
export const events = createNanoEvents();
