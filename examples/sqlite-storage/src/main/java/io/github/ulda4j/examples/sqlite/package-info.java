/** A complete, durable storage plugin on SQLite. */
@NullMarked
package io.github.ulda4j.examples.sqlite;

import org.jspecify.annotations.NullMarked;
