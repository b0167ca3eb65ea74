/** A Jetty application that mounts the server behind its own login. */
@NullMarked
package io.github.ulda4j.examples.embedded;

import org.jspecify.annotations.NullMarked;
