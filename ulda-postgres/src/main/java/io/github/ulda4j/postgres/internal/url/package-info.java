/**
 * Turns a database URL into the driver's properties. Start at {@link
 * io.github.ulda4j.postgres.internal.url.DatabaseUrl}.
 */
@NullMarked
package io.github.ulda4j.postgres.internal.url;

import org.jspecify.annotations.NullMarked;
