/**
 * How a handshake gets through the host's login. Only the handshake does: later requests prove
 * themselves with their sid, so they meet no CSRF check and keep no {@code HttpSession} alive.
 */
@NullMarked
package io.github.ulda4j.jetty.internal.host;

import org.jspecify.annotations.NullMarked;
