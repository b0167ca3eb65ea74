/**
 * The server's machinery. Nothing in or below this package is API; it is public only so that the
 * transport module can reach it.
 */
@NullMarked
package io.github.ulda4j.internal;

import org.jspecify.annotations.NullMarked;
