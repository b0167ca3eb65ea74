/** The order in which commands get their records. */
@NullMarked
package io.github.ulda4j.internal.queue;

import org.jspecify.annotations.NullMarked;
