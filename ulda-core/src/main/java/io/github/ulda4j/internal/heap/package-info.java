/** What things cost on the heap. It depends on nothing, since the API needs it too. */
@NullMarked
package io.github.ulda4j.internal.heap;

import org.jspecify.annotations.NullMarked;
