package io.github.ulda4j.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.internal.heap.HeapCost;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records of an {@link InMemoryStorage}, with their sums. Its monitor guards them. Expired
 * records stay here until they are deleted, so a caller asks for those that are live at its time.
 */
final class MemoryTable {
  private static final int RECORD_OVERHEAD = 128;

  private final Map<Long, PortableRecord> rows = new HashMap<>();
  private final NavigableMap<String, OwnerUsage> usage = new TreeMap<>();
  private final NavigableSet<PortableRecord> byEnd =
      new TreeSet<>(
          Comparator.<PortableRecord, Instant>comparing(row -> requireNonNull(row.expiresAt()))
              .thenComparingLong(row -> row.resource().id()));
  private final long maxBytes;
  private long bytes;

  MemoryTable(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  static long cost(byte[] witness, byte[] payload) {
    return RECORD_OVERHEAD + witness.length + HeapCost.footprint(payload.length);
  }

  static long cost(Resource resource) {
    return cost(resource.witness(), resource.payload());
  }

  void requireRoomFor(long growth) {
    if (growth > maxBytes - bytes) {
      throw StorageException.full("in-memory storage is at its limit of " + maxBytes + " bytes");
    }
  }

  @Nullable Resource get(long id) {
    PortableRecord row = rows.get(id);
    return row == null ? null : row.resource();
  }

  /** Returns null for a record that has expired, too. */
  @Nullable Resource live(long id, Instant now) {
    PortableRecord row = rows.get(id);
    return row == null || hasExpired(row, now) ? null : row.resource();
  }

  Stream<PortableRecord> allLive(Instant now) {
    return rows.values().stream().filter(row -> !hasExpired(row, now));
  }

  /** Returns the records that have an end, the earliest first. */
  Stream<PortableRecord> byEnd() {
    return byEnd.stream();
  }

  static boolean hasExpired(PortableRecord row, Instant now) {
    return row.expiresAt() != null && !now.isBefore(row.expiresAt());
  }

  static Instant now() {
    return Instant.ofEpochMilli(System.currentTimeMillis());
  }

  static StoredWitness witnessOf(Resource row) {
    return new StoredWitness(row.witness(), row.version(), metadataOf(row));
  }

  static Metadata metadataOf(Resource row) {
    return new Metadata(row.owner(), row.payload().length);
  }

  OwnerUsage usage(String owner) {
    return usage.getOrDefault(owner, new OwnerUsage(owner, 0, 0));
  }

  Collection<OwnerUsage> usageAfter(@Nullable String owner) {
    return (owner == null ? usage : usage.tailMap(owner, false)).values();
  }

  /** Stores a record as written just now. */
  void put(Resource resource, Lifetime lifetime, Instant now) {
    PortableRecord old = rows.get(resource.id());
    Instant end = lifetime.end(now, old == null ? null : old.expiresAt());
    put(new PortableRecord(resource, resource.owner() == null ? null : now, end));
  }

  void setLifetime(long id, Lifetime lifetime, Instant now) {
    PortableRecord old = requireNonNull(rows.get(id));
    put(new PortableRecord(old.resource(), old.writtenAt(), lifetime.end(now, old.expiresAt())));
  }

  void put(PortableRecord row) {
    count(rows.put(row.resource().id(), row), -1);
    count(row, 1);
  }

  void remove(long id) {
    count(rows.remove(id), -1);
  }

  private void count(@Nullable PortableRecord row, int sign) {
    if (row == null) {
      return;
    }
    bytes += sign * cost(row.resource());
    if (row.expiresAt() != null && sign > 0) {
      byEnd.add(row);
    } else if (row.expiresAt() != null) {
      byEnd.remove(row);
    }
    String owner = row.resource().owner();
    if (owner != null) {
      long size = row.resource().payload().length;
      usage.merge(
          owner,
          new OwnerUsage(owner, sign, sign * size),
          (sum, more) ->
              sum.records() + more.records() == 0
                  ? null
                  : new OwnerUsage(
                      owner, sum.records() + more.records(), sum.bytes() + more.bytes()));
    }
  }
}
