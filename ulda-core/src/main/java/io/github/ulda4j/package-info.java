/** The settings of a server, and the plugins through which a host controls and observes it. */
@NullMarked
package io.github.ulda4j;

import org.jspecify.annotations.NullMarked;
