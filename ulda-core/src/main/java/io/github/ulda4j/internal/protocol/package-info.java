/**
 * Commands and replies as values, and the validation that produces them. What the manual calls a
 * record is a {@link io.github.ulda4j.storage.Resource}, as in the protocol, and internal code uses
 * only that word.
 */
@NullMarked
package io.github.ulda4j.internal.protocol;

import org.jspecify.annotations.NullMarked;
