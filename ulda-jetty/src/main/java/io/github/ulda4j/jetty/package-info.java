/** The server. Start with {@link io.github.ulda4j.jetty.UldaServer}. */
@NullMarked
package io.github.ulda4j.jetty;

import org.jspecify.annotations.NullMarked;
