/** The built-in witness scheme. */
@NullMarked
package io.github.ulda4j.internal.witness;

import org.jspecify.annotations.NullMarked;
