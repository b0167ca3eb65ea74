/**
 * Writes records, and settles writes whose outcome is unknown. Start at {@link
 * io.github.ulda4j.postgres.internal.write.Writes}.
 */
@NullMarked
package io.github.ulda4j.postgres.internal.write;

import org.jspecify.annotations.NullMarked;
