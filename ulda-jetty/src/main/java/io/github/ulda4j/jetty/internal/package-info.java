/** How a server starts, is mounted and stops. Nothing in or below this package is API. */
@NullMarked
package io.github.ulda4j.jetty.internal;

import org.jspecify.annotations.NullMarked;
