package io.github.ulda4j.admin;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Deletes records in batches, and counts them. */
final class Deletion {
  /** A deletion of this many still reaches every client as one ordinary notification. */
  private static final int BATCH = 64;

  private final StorageAdapter storage;
  private long deleted;

  /** Decides about one record, each time that it has been looked up. */
  interface Chooser {
    /** Returns null to leave the record alone. */
    Mutation.@Nullable Delete deletionOf(long id, StoredWitness stored);
  }

  private Deletion(StorageAdapter storage) {
    this.storage = storage;
  }

  /**
   * Deletes the chosen ones among some records, and returns how many. One stale record fails its
   * whole batch, so the records of that batch are looked up and tried again one by one.
   */
  static long run(StorageAdapter storage, long[] ids, Chooser chooser) throws Exception {
    Deletion deletion = new Deletion(storage);
    long[] stale = deletion.commitAsRoomAllows(deletion.lookUp(ids, chooser), BATCH);
    while (stale.length > 0) {
      stale = deletion.commitAsRoomAllows(deletion.lookUp(stale, chooser), 1);
    }
    return deletion.deleted;
  }

  /** Tries each deletion once, and returns how many applied. */
  static long once(StorageAdapter storage, List<Mutation.Delete> deletions) throws Exception {
    Deletion deletion = new Deletion(storage);
    deletion.commitAsRoomAllows(List.copyOf(deletions), BATCH);
    return deletion.deleted;
  }

  private List<Mutation> lookUp(long[] ids, Chooser chooser) throws Exception {
    List<@Nullable StoredWitness> stored = storage.readWitnesses(ids);
    List<Mutation> deletions = new ArrayList<>();
    for (int i = 0; i < ids.length; i++) {
      StoredWitness current = stored.get(i);
      Mutation deletion = current == null ? null : chooser.deletionOf(ids[i], current);
      if (deletion != null) {
        deletions.add(deletion);
      }
    }
    return deletions;
  }

  /** Even deletions need room in a database's log, and a full disk has it only for a few. */
  private long[] commitAsRoomAllows(List<Mutation> deletions, int batchSize) throws Exception {
    int size = deletions.size();
    List<List<Mutation>> batches = new ArrayList<>();
    for (int from = 0; from < size; from += batchSize) {
      batches.add(deletions.subList(from, Math.min(size, from + batchSize)));
    }
    try {
      return commit(batches);
    } catch (StorageException failure) {
      if (failure.kind() != StorageException.Kind.FULL || size == 1) {
        throw failure;
      }
      long[] first = commitAsRoomAllows(deletions.subList(0, size / 2), batchSize);
      long[] second = commitAsRoomAllows(deletions.subList(size / 2, size), batchSize);
      return LongStream.concat(Arrays.stream(first), Arrays.stream(second)).toArray();
    }
  }

  /** Counts each commit before it tries the next, and returns the IDs of the stale batches. */
  private long[] commit(List<List<Mutation>> batches) throws Exception {
    LongStream.Builder stale = LongStream.builder();
    if (storage instanceof GroupCommitStorage grouping
        && grouping.commitsGroups()
        && !batches.isEmpty()) {
      boolean[] applied = grouping.applyGroup(batches);
      for (int i = 0; i < applied.length; i++) {
        count(batches.get(i), applied[i], stale);
      }
    } else {
      for (List<Mutation> batch : batches) {
        count(batch, storage.apply(batch), stale);
      }
    }
    return stale.build().toArray();
  }

  private void count(List<Mutation> batch, boolean applied, LongStream.Builder stale) {
    if (applied) {
      deleted += batch.size();
    } else {
      batch.forEach(deletion -> stale.add(deletion.id()));
    }
  }
}
