/** The server as one runnable jar. */
@NullMarked
package io.github.ulda4j.examples.standalone;

import org.jspecify.annotations.NullMarked;
