/** Who watches which resource, and the order in which they hear of commits. */
@NullMarked
package io.github.ulda4j.internal.stages.publish;

import org.jspecify.annotations.NullMarked;
