/** The order in which commands get their resources. */
@NullMarked
package io.github.ulda4j.internal.stages.queue;

import org.jspecify.annotations.NullMarked;
