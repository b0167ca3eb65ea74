package io.github.ulda4j.internal.pipeline;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.stages.storage.StorageCalls;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The witnesses that this server has just written, which spare a busy server most of its lookups.
 *
 * <p>They are guesses, since another server may have written since. No write is refused because of
 * one, and a write that one lets through is a compare-and-set like any other.
 *
 * <p>A lookup also finds an outage while the write can still be refused, with no outcome in doubt.
 * So a guess is given only if storage has just answered. An outage that begins after that answer,
 * as after a lookup, leaves the outcome unknown.
 */
final class RecentWitnesses {
  private static final int CAPACITY = 16_384;
  private static final long KEPT_NANOS = SECONDS.toNanos(10);
  private static final long PROOF_OF_LIFE_NANOS = MILLISECONDS.toNanos(10);

  private record Written(StoredWitness witness, long at) {
    boolean hasExpired(long now) {
      return now - at > KEPT_NANOS;
    }
  }

  private final PipelineLock lock;
  private final StorageCalls storage;
  private final Map<Long, Written> oldestFirst = new LinkedHashMap<>();

  RecentWitnesses(PipelineLock lock, StorageCalls storage) {
    this.lock = lock;
    this.storage = storage;
  }

  /** Keeps the witnesses of a commit, unless there are enough to crowd out everyone else's. */
  void remember(List<Change> commit, boolean withMetadata) {
    assert lock.isHeld();
    if (commit.size() > ProtocolLimits.MAX_ENTRIES) {
      return;
    }
    long now = lock.now();
    for (Change change : commit) {
      if (change instanceof Change.Updated updated) {
        Resource resource = updated.resource();
        Metadata metadata =
            withMetadata ? new Metadata(resource.owner(), resource.payload().length) : null;
        StoredWitness witness = new StoredWitness(resource.witness(), resource.version(), metadata);
        oldestFirst.put(change.id(), new Written(witness, now));
      }
    }
    Iterator<Written> oldest = oldestFirst.values().iterator();
    while (oldest.hasNext() && (oldest.next().hasExpired(now) || oldestFirst.size() > CAPACITY)) {
      oldest.remove();
    }
  }

  /** Forgets these resources, and returns a guess for each of them or for none. */
  List<StoredWitness> take(long[] ids) {
    assert lock.isHeld();
    long now = lock.now();
    List<StoredWitness> guesses = new ArrayList<>();
    for (long id : ids) {
      Written written = oldestFirst.remove(id);
      if (written != null && !written.hasExpired(now)) {
        guesses.add(written.witness);
      }
    }
    return guesses.size() == ids.length && storage.hasAnsweredWithin(PROOF_OF_LIFE_NANOS)
        ? guesses
        : List.of();
  }
}
