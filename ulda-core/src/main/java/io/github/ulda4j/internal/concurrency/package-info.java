/** The pipeline's lock, and what runs without it: timers, threads and the log. */
@NullMarked
package io.github.ulda4j.internal.concurrency;

import org.jspecify.annotations.NullMarked;
