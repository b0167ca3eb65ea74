/** Commands and replies as values, and the validation that produces them. */
@NullMarked
package io.github.ulda4j.internal.command;

import org.jspecify.annotations.NullMarked;
