/** Runs the host's journal consumers. It is apart from the pipeline, and reads only storage. */
@NullMarked
package io.github.ulda4j.internal.journal;

import org.jspecify.annotations.NullMarked;
