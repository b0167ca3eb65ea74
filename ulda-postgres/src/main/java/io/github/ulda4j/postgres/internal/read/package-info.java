/** Reads records, and large values in pieces. */
@NullMarked
package io.github.ulda4j.postgres.internal.read;

import org.jspecify.annotations.NullMarked;
