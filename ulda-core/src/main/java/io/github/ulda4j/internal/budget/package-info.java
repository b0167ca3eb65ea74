/** Limits on memory and work, and the reservations held against them. */
@NullMarked
package io.github.ulda4j.internal.budget;

import org.jspecify.annotations.NullMarked;
