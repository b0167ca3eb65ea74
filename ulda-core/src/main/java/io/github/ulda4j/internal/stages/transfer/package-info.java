/** What a connection holds between the steps of a large operation: one upload and one pin. */
@NullMarked
package io.github.ulda4j.internal.stages.transfer;

import org.jspecify.annotations.NullMarked;
