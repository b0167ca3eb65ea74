package io.github.ulda4j.storage;

import io.github.ulda4j.internal.heap.HeapCost;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The records of an {@link InMemoryStorage}, with their sums. Its monitor guards them. */
final class MemoryTable {
  private static final int RECORD_OVERHEAD = 128;

  private final Map<Long, PortableRecord> rows = new HashMap<>();
  private final NavigableMap<String, OwnerUsage> usage = new TreeMap<>();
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

  Stream<PortableRecord> stream() {
    return rows.values().stream();
  }

  OwnerUsage usage(String owner) {
    return usage.getOrDefault(owner, new OwnerUsage(owner, 0, 0));
  }

  Collection<OwnerUsage> usageAfter(@Nullable String owner) {
    return (owner == null ? usage : usage.tailMap(owner, false)).values();
  }

  /** Stores a record as written just now. */
  void put(Resource resource) {
    Instant now =
        resource.owner() == null ? null : Instant.ofEpochMilli(System.currentTimeMillis());
    put(new PortableRecord(resource, now));
  }

  void put(PortableRecord row) {
    count(row, 1);
    count(rows.put(row.resource().id(), row), -1);
  }

  void remove(long id) {
    count(rows.remove(id), -1);
  }

  private void count(@Nullable PortableRecord row, int sign) {
    if (row == null) {
      return;
    }
    bytes += sign * cost(row.resource());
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
