/**
 * Runs each call on a connection to the primary, within a deadline. Start at {@link
 * io.github.ulda4j.postgres.internal.connection.Database}.
 */
@NullMarked
package io.github.ulda4j.postgres.internal.connection;

import org.jspecify.annotations.NullMarked;
