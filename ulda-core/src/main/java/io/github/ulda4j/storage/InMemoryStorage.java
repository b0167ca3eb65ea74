package io.github.ulda4j.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.heap.HeapCost;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Storage for tests and trials. It is not durable: its records are gone when the JVM exits. */
public final class InMemoryStorage implements GroupCommitStorage {
  private static final int RECORD_OVERHEAD = 128;

  private final Map<Long, Resource> resources = new HashMap<>();
  private final long maxBytes;
  private long bytes;

  /** Creates storage that may fill a sixth of the maximum heap. */
  public InMemoryStorage() {
    this(Runtime.getRuntime().maxMemory() / 6);
  }

  /**
   * Creates storage that answers {@code too_large} to a write past {@code maxBytes}. A record
   * counts as its witness, its payload and 128 bytes.
   */
  public InMemoryStorage(long maxBytes) {
    if (maxBytes <= 0) {
      throw new IllegalArgumentException("maxBytes must be positive: " + maxBytes);
    }
    this.maxBytes = maxBytes;
  }

  @Override
  public synchronized ReadResult read(long[] ids, long maxBytes) {
    List<@Nullable Resource> rows = new ArrayList<>(ids.length);
    long[] sizes = new long[ids.length];
    long total = 0;
    for (int i = 0; i < ids.length; i++) {
      Resource row = resources.get(ids[i]);
      rows.add(row);
      sizes[i] = row == null ? ReadResult.Sizes.ABSENT : row.payload().length;
      total += Math.max(0, sizes[i]);
    }
    return total <= maxBytes ? new ReadResult.Rows(rows) : new ReadResult.Sizes(sizes);
  }

  @Override
  public synchronized List<@Nullable StoredWitness> readWitnesses(long[] ids) {
    List<@Nullable StoredWitness> witnesses = new ArrayList<>(ids.length);
    for (long id : ids) {
      Resource row = resources.get(id);
      witnesses.add(row == null ? null : new StoredWitness(row.witness()));
    }
    return witnesses;
  }

  @Override
  public synchronized long[] create(List<NewResource> batch) {
    grow(batch.stream().mapToLong(row -> size(row.witness(), row.payload())).sum());
    long[] ids = new long[batch.size()];
    for (int i = 0; i < ids.length; i++) {
      NewResource row = batch.get(i);
      do {
        ids[i] = ResourceIds.random();
      } while (resources.putIfAbsent(ids[i], new Resource(ids[i], row.witness(), row.payload()))
          != null);
    }
    return ids;
  }

  @Override
  public synchronized boolean[] applyGroup(List<List<Mutation>> batches) {
    boolean[] current = new boolean[batches.size()];
    long growth = 0;
    for (int i = 0; i < current.length; i++) {
      current[i] = isCurrent(batches.get(i));
      growth += current[i] ? growth(batches.get(i)) : 0;
    }
    grow(growth);
    for (int i = 0; i < current.length; i++) {
      if (current[i]) {
        batches.get(i).forEach(this::write);
      }
    }
    return current;
  }

  private boolean isCurrent(List<Mutation> batch) {
    for (Mutation mutation : batch) {
      Resource row = resources.get(mutation.id());
      if (row == null || !Arrays.equals(row.witness(), mutation.expected().witness())) {
        return false;
      }
    }
    return true;
  }

  private long growth(List<Mutation> batch) {
    long growth = 0;
    for (Mutation mutation : batch) {
      Resource row = requireNonNull(resources.get(mutation.id()));
      growth -= size(row.witness(), row.payload());
      if (mutation instanceof Mutation.Update update) {
        growth += size(update.witness(), update.payload());
      }
    }
    return growth;
  }

  private void write(Mutation mutation) {
    if (mutation instanceof Mutation.Update update) {
      resources.put(update.id(), new Resource(update.id(), update.witness(), update.payload()));
    } else {
      resources.remove(mutation.id());
    }
  }

  private void grow(long growth) {
    if (growth > maxBytes - bytes) {
      throw StorageException.full("in-memory storage is at its limit of " + maxBytes + " bytes");
    }
    bytes += growth;
  }

  private static long size(byte[] witness, byte[] payload) {
    return RECORD_OVERHEAD + witness.length + HeapCost.footprint(payload.length);
  }
}
