/**
 * What the process has of heap and file descriptors, and what things cost of them. It depends on
 * nothing, since the API needs it too.
 */
@NullMarked
package io.github.ulda4j.internal.heap;

import org.jspecify.annotations.NullMarked;
