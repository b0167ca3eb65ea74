package io.github.ulda4j.admin;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Deletes the records among some IDs that meet a condition, and counts them. */
final class Deletion {
  /** A deletion of this many still reaches every client as one ordinary notification. */
  private static final int BATCH = 64;

  private final StorageAdapter storage;
  private final Predicate<StoredWitness> chosen;
  private long deleted;

  private Deletion(StorageAdapter storage, Predicate<StoredWitness> chosen) {
    this.storage = storage;
    this.chosen = chosen;
  }

  /** Returns how many records it deleted. */
  static long run(StorageAdapter storage, long[] ids, Predicate<StoredWitness> chosen)
      throws Exception {
    Deletion deletion = new Deletion(storage, chosen);
    deletion.deleteAsRoomAllows(ids);
    return deletion.deleted;
  }

  /** Even deletions need room in a database's log, and a full disk has it only for a few. */
  private void deleteAsRoomAllows(long[] ids) throws Exception {
    try {
      delete(ids);
    } catch (StorageException failure) {
      if (failure.kind() != StorageException.Kind.FULL || ids.length == 1) {
        throw failure;
      }
      deleteAsRoomAllows(Arrays.copyOfRange(ids, 0, ids.length / 2));
      deleteAsRoomAllows(Arrays.copyOfRange(ids, ids.length / 2, ids.length));
    }
  }

  /** One stale record fails its whole batch, so its records are tried again one by one. */
  private void delete(long[] ids) throws Exception {
    long[] stale = commit(lookUp(ids, BATCH));
    while (stale.length > 0) {
      stale = commit(lookUp(stale, 1));
    }
  }

  private List<List<Mutation>> lookUp(long[] ids, int batchSize) throws Exception {
    List<@Nullable StoredWitness> stored = storage.readWitnesses(ids);
    List<List<Mutation>> batches = new ArrayList<>();
    int count = 0;
    for (int i = 0; i < ids.length; i++) {
      StoredWitness current = stored.get(i);
      if (current != null && chosen.test(current)) {
        if (count++ % batchSize == 0) {
          batches.add(new ArrayList<>());
        }
        batches.get(batches.size() - 1).add(Mutation.Delete.forced(ids[i], current));
      }
    }
    return batches;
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
