/** Who watches which record, and the order in which they hear of commits. */
@NullMarked
package io.github.ulda4j.internal.publish;

import org.jspecify.annotations.NullMarked;
