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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Listens to a feed as a server does: it drops repeats, and changes to what it does not watch. */
final class FeedRecorder implements ChangeFeed.Listener {
  private final Set<Long> ignored = ConcurrentHashMap.newKeySet();
  private final AtomicInteger callers = new AtomicInteger();
  private final Map<Long, Long> versions = new HashMap<>();
  private final List<List<Change>> batches = new ArrayList<>();
  private volatile @Nullable String violation;
  private volatile boolean closed;

  void ignore(long id) {
    ignored.add(id);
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
    violation = "the feed reported lost commits, though nothing failed";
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
      if (last != null && change.version() != last + 1) {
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
    boolean arrived = Waits.until(patience, () -> violation != null || hasReached(mutations));
    check();
    if (!arrived) {
      throw new AssertionError("a commit was not reported within " + patience);
    }
    return reported();
  }

  void check() {
    String broken = violation;
    if (broken != null) {
      throw new AssertionError(broken);
    }
  }

  private synchronized boolean hasReached(Collection<? extends Mutation> mutations) {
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
