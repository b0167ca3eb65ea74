package io.github.ulda4j.jetty.internal.host;

import org.eclipse.jetty.server.Handler;

/**
 * A handler in which a login of the host ends: a servlet context, or elsewhere the innermost
 * session or security handler.
 *
 * @param depth the length of its context's path, or 0 outside any context. Jetty offers a request
 *     to the deepest context first.
 */
record Guard(Handler handler, int depth) {}
