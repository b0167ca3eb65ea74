package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.Resource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Listens to a feed as a server does: it drops repeats, and changes to what it does not watch. */
final class FeedRecorder implements ChangeFeed.Listener {
  private final Set<Long> ignored = ConcurrentHashMap.newKeySet();
  private final AtomicInteger callers = new AtomicInteger();
  private final Map<Long, Long> versions = new HashMap<>();
  private final List<List<Change>> batches = new ArrayList<>();
  private final Map<Long, Long> versionsAtReassignment = new ConcurrentHashMap<>();
  private final Set<Long> maySkipAVersion = new HashSet<>();
  private final Set<String> revoked = ConcurrentHashMap.newKeySet();
  private volatile @Nullable String violation;
  private final AtomicInteger losses = new AtomicInteger();
  private final AtomicInteger revocationLosses = new AtomicInteger();
  private volatile boolean lossesAllowed;
  private volatile boolean closed;

  void ignore(long id) {
    ignored.add(id);
  }

  /** Announces an outage. Without one, a report of a loss is a violation. */
  void allowLosses() {
    lossesAllowed = true;
  }

  int losses() {
    return losses.get();
  }

  int revocationLosses() {
    return revocationLosses.get();
  }

  /** Makes any further call a violation. */
  void feedClosed() {
    closed = true;
  }

  @Override
  public long[] watched(long[] ids) {
    called();
    return Arrays.stream(ids).filter(id -> !ignored.contains(id)).toArray();
  }

  @Override
  public void committed(List<Change> batch) {
    called();
    record(batch);
  }

  @Override
  public void lost() {
    called();
    if (!lossesAllowed) {
      violation = "the feed reported lost commits, though nothing failed";
    }
    synchronized (this) {
      maySkipAVersion.addAll(versions.keySet());
    }
    losses.incrementAndGet();
  }

  @Override
  public void revocationsLost() {
    called();
    if (!lossesAllowed) {
      violation = "the feed reported lost revocations, though nothing failed";
    }
    revocationLosses.incrementAndGet();
  }

  @Override
  public void reassigned(long[] ids) {
    called();
    synchronized (this) {
      for (long id : ids) {
        versionsAtReassignment.putIfAbsent(id, versions.getOrDefault(id, 0L));
        maySkipAVersion.add(id);
      }
    }
  }

  @Override
  public void revoked(String principalName) {
    called();
    revoked.add(principalName);
  }

  private void called() {
    if (callers.incrementAndGet() > 1) {
      violation = "the listener was called from two threads at once";
    }
    LockSupport.parkNanos(100_000); // Gives an overlap the time to show.
    callers.decrementAndGet();
    if (closed) {
      violation = "the listener was called after close() had returned";
    }
  }

  private synchronized void record(List<Change> batch) {
    List<Change> news = new ArrayList<>();
    for (Change change : batch) {
      Long last = versions.get(change.id());
      if (ignored.contains(change.id()) || change.version() <= (last == null ? 0 : last)) {
        continue;
      }
      if (last != null && change.version() != last + 1 && !maySkipAVersion.remove(change.id())) {
        violation = "version " + change.version() + " of a record followed version " + last;
      }
      versions.put(change.id(), change.version());
      news.add(change);
    }
    if (!news.isEmpty()) {
      batches.add(news);
    }
  }

  /** Waits until the feed has reached the mutations, and returns every batch that it reported. */
  List<List<String>> await(Duration patience, Collection<? extends Mutation> mutations) {
    await(patience, "a commit", () -> hasReached(mutations));
    return reported();
  }

  /** Waits for the record's reassignment, and returns the last version reported before it. */
  long awaitReassigned(Duration patience, long id) {
    await(patience, "an assignment", () -> versionsAtReassignment.containsKey(id));
    return versionsAtReassignment.getOrDefault(id, 0L);
  }

  boolean wasReassigned(long id) {
    return versionsAtReassignment.containsKey(id);
  }

  void awaitRevoked(Duration patience, String principalName) {
    await(patience, "a revoked principal", () -> revoked.contains(principalName));
  }

  /** Waits for a loss beyond the {@code earlier} ones, as the next two methods may. */
  void awaitLossAfter(Duration patience, int earlier) {
    await(patience, "a loss", () -> losses() > earlier);
  }

  void awaitCommitOrLossAfter(Duration patience, List<Mutation> batch, int earlier) {
    await(patience, "a commit or its loss", () -> hasReached(batch) || losses() > earlier);
  }

  void awaitRevokedOrLossAfter(Duration patience, String principalName, int earlier) {
    await(
        patience,
        "a revocation or its loss",
        () -> revoked.contains(principalName) || revocationLosses() > earlier);
  }

  private void await(Duration patience, String news, BooleanSupplier heard) {
    boolean arrived = Waits.until(patience, () -> violation != null || heard.getAsBoolean());
    check();
    if (!arrived) {
      throw new AssertionError(news + " was not reported within " + patience);
    }
  }

  void check() {
    String broken = violation;
    if (broken != null) {
      throw new AssertionError(broken);
    }
  }

  synchronized boolean hasReached(Collection<? extends Mutation> mutations) {
    return mutations.stream()
        .allMatch(m -> versions.getOrDefault(m.id(), 0L) > m.expected().version());
  }

  private synchronized List<List<String>> reported() {
    return batches.stream()
        .map(batch -> batch.stream().map(FeedRecorder::describe).toList())
        .toList();
  }

  /** Returns what {@link #await} should hold for a committed batch. */
  static List<String> reportOf(List<? extends Mutation> batch) {
    return batch.stream().map(FeedRecorder::changeOf).map(FeedRecorder::describe).toList();
  }

  static Change changeOf(Mutation mutation) {
    long version = mutation.expected().version() + 1;
    return mutation instanceof Mutation.Update update
        ? new Change.Updated(new Resource(update.id(), update.witness(), update.payload(), version))
        : new Change.Deleted(mutation.id(), version);
  }

  private static String describe(Change change) {
    String state =
        change instanceof Change.Updated updated
            ? Rows.describe(updated.resource())
            : change.id() + ": deleted";
    return state + ", version " + change.version();
  }
}
