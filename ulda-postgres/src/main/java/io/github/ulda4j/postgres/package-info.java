/** Durable storage on PostgreSQL. Start at {@link io.github.ulda4j.postgres.PostgresStorage}. */
@NullMarked
package io.github.ulda4j.postgres;

import org.jspecify.annotations.NullMarked;
