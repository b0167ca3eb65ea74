/**
 * Tells a server what the others commit. Start at {@link
 * io.github.ulda4j.postgres.internal.feed.Feed}.
 */
@NullMarked
package io.github.ulda4j.postgres.internal.feed;

import org.jspecify.annotations.NullMarked;
