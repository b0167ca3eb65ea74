/** Calls to the storage adapter: merging waiting commands, and the threads that carry them. */
@NullMarked
package io.github.ulda4j.internal.stages.storage;

import org.jspecify.annotations.NullMarked;
