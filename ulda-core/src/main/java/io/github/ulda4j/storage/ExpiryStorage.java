package io.github.ulda4j.storage;

import io.github.ulda4j.Lifetime;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The optional capability of letting records expire. {@code ExpiryStorageContract} in the testkit
 * checks it. A record has expired once the storage's clock has reached its end. The adapter's own
 * methods then do more:
 *
 * <ul>
 *   <li>{@code create} and {@code apply} store the {@linkplain Lifetime#end end} of each write's
 *       lifetime, in the same commit.
 *   <li>An expired record is absent from reads, listings, exports and assignments, and a mutation
 *       of it is stale. It still counts in its owner's usage, and its ID is still taken.
 *   <li>The exception is a deletion of the kind {@link Mutation.Delete.Kind#EXPIRED}. It applies
 *       only if the record has expired by the time that it is locked, so that it never undoes a
 *       renewal. Otherwise it is a deletion like any other, for usage and for the feed.
 *   <li>Listings and exports give each record's end, and imports store it.
 * </ul>
 *
 * <p>Storage with a feed also reports {@link ChangeFeed.Listener#recordsExpired}.
 */
public interface ExpiryStorage {
  /**
   * Gives a lifetime to those of the records that exist and have not expired, in one commit. Their
   * versions stay as they are, and no watcher is told.
   *
   * @return how many there were
   */
  int setLifetime(long[] ids, Lifetime lifetime) throws Exception;

  /**
   * Finds up to {@code limit} records that have expired, for the caller to delete. Its work must
   * not grow with the number of records that have not.
   */
  Due due(int limit) throws Exception;

  /**
   * What is left for expiry to do.
   *
   * @param deletions one {@linkplain Mutation.Delete#expired deletion} for each record found
   * @param next how soon to ask again once those are deleted: by the first end among the other
   *     records, and so zero if more have expired. It may be sooner, and is null if none has an
   *     end.
   */
  record Due(List<Mutation.Delete> deletions, @Nullable Duration next) {
    /** Takes a negative {@code next}, as for an end that has passed, for zero. */
    public Due {
      next = next != null && next.isNegative() ? Duration.ZERO : next;
    }
  }
}
