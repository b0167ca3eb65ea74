package io.github.ulda4j.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Lifetime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The expiry of an {@link InMemoryStorage}. */
record MemoryExpiry(MemoryTable table) implements ExpiryStorage {
  @Override
  public int setLifetime(long[] ids, Lifetime lifetime) {
    int count = 0;
    synchronized (table) {
      Instant now = MemoryTable.now();
      for (long id : ids) {
        if (table.live(id, now) != null) {
          table.setLifetime(id, lifetime, now);
          count++;
        }
      }
    }
    return count;
  }

  @Override
  public Due due(int limit) {
    synchronized (table) {
      Instant now = MemoryTable.now();
      List<Mutation.Delete> deletions =
          table
              .byEnd()
              .limit(limit)
              .takeWhile(row -> MemoryTable.hasExpired(row, now))
              .map(PortableRecord::resource)
              .map(row -> Mutation.Delete.expired(row.id(), MemoryTable.witnessOf(row)))
              .toList();
      Instant first =
          table
              .byEnd()
              .skip(deletions.size())
              .findFirst()
              .map(row -> requireNonNull(row.expiresAt()))
              .orElse(null);
      return new Due(deletions, first == null ? null : Duration.between(now, first));
    }
  }
}
