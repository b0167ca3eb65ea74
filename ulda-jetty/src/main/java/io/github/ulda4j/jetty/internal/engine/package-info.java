/**
 * The Socket.IO libraries, which keep the sessions, the handshake, the heartbeat, the upgrade and
 * CONNECT. No other package touches them, and events never pass through them.
 */
@NullMarked
package io.github.ulda4j.jetty.internal.engine;

import org.jspecify.annotations.NullMarked;
