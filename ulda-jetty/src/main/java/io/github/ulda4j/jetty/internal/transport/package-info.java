/** Connections over WebSocket and HTTP polling. Nothing here blocks or calls a plugin in place. */
@NullMarked
package io.github.ulda4j.jetty.internal.transport;

import org.jspecify.annotations.NullMarked;
