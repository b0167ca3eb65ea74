package io.github.ulda4j.storage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Storage for tests and trials. It is not durable: its records are gone when the JVM exits. */
public final class InMemoryStorage implements GroupCommitStorage, PiecewiseStorage {
  /** An entry takes about 100 bytes, so the journal adds at most a tenth to the limit. */
  private static final int BYTES_FOR_EACH_ENTRY = 1024;

  private final MemoryTable table;
  private final MemoryJournal journal;

  /** Creates storage that may fill a sixth of the maximum heap. */
  public InMemoryStorage() {
    this(Runtime.getRuntime().maxMemory() / 6);
  }

  /**
   * Creates storage that answers {@code too_large} to a write past {@code maxBytes}. A record
   * counts as its witness, the heap that its payload takes, and 128 bytes.
   */
  public InMemoryStorage(long maxBytes) {
    if (maxBytes <= 0) {
      throw new IllegalArgumentException("maxBytes must be positive: " + maxBytes);
    }
    table = new MemoryTable(maxBytes);
    journal = new MemoryJournal(table, Math.max(1, maxBytes / BYTES_FOR_EACH_ENTRY));
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) {
    List<@Nullable Resource> rows = new ArrayList<>(ids.length);
    long[] sizes = new long[ids.length];
    long total = 0;
    synchronized (table) {
      Instant now = MemoryTable.now();
      for (int i = 0; i < ids.length; i++) {
        Resource row = table.live(ids[i], now);
        rows.add(row);
        sizes[i] = row == null ? ReadResult.Sizes.ABSENT : row.payload().length;
        total += Math.max(0, sizes[i]);
      }
    }
    return total <= maxBytes ? new ReadResult.Rows(rows) : new ReadResult.Sizes(sizes);
  }

  @Override
  public @Nullable StoredWitness readInPieces(long id, OutputStream payload) throws IOException {
    Resource row;
    synchronized (table) {
      row = table.live(id, MemoryTable.now());
    }
    if (row == null) {
      return null;
    }
    payload.write(row.payload());
    return MemoryTable.witnessOf(row);
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) {
    List<@Nullable StoredWitness> witnesses = new ArrayList<>(ids.length);
    synchronized (table) {
      Instant now = MemoryTable.now();
      for (long id : ids) {
        Resource row = table.live(id, now);
        witnesses.add(row == null ? null : MemoryTable.witnessOf(row));
      }
    }
    return witnesses;
  }

  @Override
  public long[] create(List<NewResource> batch) {
    long[] ids = new long[batch.size()];
    synchronized (table) {
      new UsageChanges().addCreate(batch).requireWithinQuotas(table::usage);
      table.requireRoomFor(
          batch.stream().mapToLong(row -> MemoryTable.cost(row.witness(), row.payload())).sum());
      Instant now = MemoryTable.now();
      for (int i = 0; i < ids.length; i++) {
        NewResource row = batch.get(i);
        do {
          ids[i] = ResourceIds.random();
        } while (table.get(ids[i]) != null);
        table.put(
            new Resource(ids[i], row.witness(), row.payload(), 0, row.owner()),
            row.lifetime(),
            now);
      }
      journal.append(entries -> entries.addCreates(ids, batch));
    }
    return ids;
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) {
    boolean[] current = new boolean[batches.size()];
    UsageChanges usage = new UsageChanges();
    long growth = 0;
    synchronized (table) {
      Instant now = MemoryTable.now();
      for (int i = 0; i < current.length; i++) {
        current[i] = isCurrent(batches.get(i), now);
        if (current[i]) {
          growth += growth(batches.get(i));
          usage.addBatch(batches.get(i), mutation -> MemoryTable.metadataOf(replacedBy(mutation)));
        }
      }
      usage.requireWithinQuotas(table::usage);
      table.requireRoomFor(growth);
      for (int i = 0; i < current.length; i++) {
        if (current[i]) {
          write(batches.get(i), now);
        }
      }
    }
    return current;
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return Optional.of(new MemoryOwnership(table, journal));
  }

  @Override
  public Optional<ExpiryStorage> expiry() {
    return Optional.of(new MemoryExpiry(table));
  }

  @Override
  public Optional<JournalStorage> journal() {
    return Optional.of(journal);
  }

  private boolean isCurrent(List<Mutation> batch, Instant now) {
    for (Mutation mutation : batch) {
      Resource row = table.get(mutation.id());
      StoredWitness expected = mutation.expected();
      boolean hasExpired = table.live(mutation.id(), now) == null;
      if (row == null
          || hasExpired != mutation.expectsExpired()
          || !Arrays.equals(row.witness(), expected.witness())
          || (expected.metadata() != null
              && !expected.metadata().equals(MemoryTable.metadataOf(row)))) {
        return false;
      }
    }
    return true;
  }

  private long growth(List<Mutation> batch) {
    long growth = 0;
    for (Mutation mutation : batch) {
      growth -= MemoryTable.cost(replacedBy(mutation));
      if (mutation instanceof Mutation.Update update) {
        growth += MemoryTable.cost(update.witness(), update.payload());
      }
    }
    return growth;
  }

  private void write(List<Mutation> batch, Instant now) {
    journal.append(
        entries ->
            batch.forEach(one -> entries.addMutation(one, MemoryTable.witnessOf(replacedBy(one)))));
    batch.forEach(mutation -> write(mutation, now));
  }

  private void write(Mutation mutation, Instant now) {
    if (mutation instanceof Mutation.Update update) {
      Resource old = replacedBy(update);
      long version = old.version() + (old.owner() != null || journal.isOn() ? 1 : 0);
      table.put(
          new Resource(update.id(), update.witness(), update.payload(), version, old.owner()),
          update.lifetime(),
          now);
    } else {
      table.remove(mutation.id());
    }
  }

  private Resource replacedBy(Mutation mutation) {
    return requireNonNull(table.get(mutation.id()));
  }
}
