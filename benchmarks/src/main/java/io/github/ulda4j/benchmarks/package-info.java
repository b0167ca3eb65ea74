/** A load generator for any {@code ulda:*} server on loopback. */
@NullMarked
package io.github.ulda4j.benchmarks;

import org.jspecify.annotations.NullMarked;
