package io.github.ulda4j.internal.stages.publish;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Merges other servers' commits with this server's reads and writes, so that every watcher meets
 * the versions of a resource one by one. Without a {@link ChangeFeed} it lets everything through.
 *
 * <p>A local command {@linkplain #claim claims} its resources before it calls storage, and
 * afterwards says which versions it {@linkplain Claim#found found} there. Two rules follow:
 *
 * <ul>
 *   <li>The command goes on once each resource's watchers have been brought to that version.
 *   <li>A remote commit is published once no claim on its resources could precede it: none that
 *       began before it was reported is still in storage, and none found an older version.
 * </ul>
 *
 * <p>Each side thus waits only for something that the database ordered before it, or for a storage
 * call, so no cycle can form. Remote commits queue per resource and take no place in the {@code
 * ResourceQueue}.
 */
public final class ChangeOrder {
  private final PipelineLock lock;
  private final Subscriptions subscriptions;
  private final Publisher publisher;
  private final Budget backlog;
  private final long maxWaitNanos;
  private final Map<Long, Claim> claims = new HashMap<>();
  private final Map<Long, Deque<Queued>> remotes = new HashMap<>();
  private @Nullable ChangeFeed feed;
  private Sightings sightings = new Sightings();

  /** How often the feed has been lost. */
  private int losses;

  /** How many remote commits have been queued. */
  private long reported;

  public ChangeOrder(
      PipelineLock lock,
      Subscriptions subscriptions,
      Publisher publisher,
      Budget backlog,
      long maxWaitNanos) {
    this.lock = lock;
    this.subscriptions = subscriptions;
    this.publisher = publisher;
    this.backlog = backlog;
    this.maxWaitNanos = maxWaitNanos;
  }

  /** Turns the ordering on. Call it before the first command. */
  public void follow(ChangeFeed feed) {
    lock.run(() -> this.feed = feed);
  }

  /** Claims resources whose turn the caller holds. */
  public Claim claim(long[] ids) {
    assert lock.isHeld();
    Claim claim = new Claim(feed == null ? new long[0] : ids);
    for (long id : claim.ids) {
      claims.put(id, claim);
    }
    return claim;
  }

  /** Returns what others change from now on. */
  public Sightings sightings() {
    assert lock.isHeld();
    return sightings;
  }

  /** Notes that someone other than this server's clients has changed these resources. */
  public void sighted(long[] ids) {
    assert lock.isHeld();
    sightings = sightings.add(ids);
  }

  /** Notes that others have changed these resources, and returns those whose changes matter. */
  long[] watched(long[] ids) {
    sighted(ids.clone());
    return Arrays.stream(ids).filter(this::matters).toArray();
  }

  void committed(List<Change> batch) {
    sighted(batch.stream().mapToLong(Change::id).toArray());
    enqueue(batch.stream().filter(c -> matters(c.id()) && !isRepeat(c)).toList());
  }

  void lost() {
    sightings = sightings.addUnknown();
    reset();
  }

  void reassigned(long[] ids) {
    sighted(ids.clone());
    for (long id : ids) {
      subscriptions.disconnectWatchers(
          id, CloseReason.REVOKED, "a record that it watched was given to an owner");
      Claim claim = claims.get(id);
      if (claim != null) {
        claim.spansReassignment = true;
      }
      wake(id);
    }
  }

  boolean hasPendingDeletion() {
    return remotes.values().stream()
        .flatMap(Deque::stream)
        .map(Queued::remote)
        .distinct()
        .flatMap(remote -> remote.changes.stream())
        .anyMatch(Change.Deleted.class::isInstance);
  }

  /** Whether a feed reports what others write, the host among them. */
  public boolean hasFeed() {
    assert lock.isHeld();
    return feed != null;
  }

  /**
   * A resource that nobody watches or claims will be read afresh, at this version or a later one.
   */
  private boolean matters(long id) {
    return subscriptions.topic(id) != null || claims.containsKey(id);
  }

  /** Queued behind a later version, a repeat would wait against the database's order. */
  private boolean isRepeat(Change change) {
    Deque<Queued> queue = remotes.get(change.id());
    return queue != null && queue.getLast().version >= change.version();
  }

  private void enqueue(List<Change> changes) {
    assert lock.isHeld();
    if (changes.isEmpty()) {
      return;
    }
    long bytes = changes.stream().mapToLong(c -> HeapCost.row(Fragments.payloadLength(c))).sum();
    Remote remote = new Remote(changes, ++reported);
    for (Change change : changes) {
      remotes
          .computeIfAbsent(change.id(), id -> new ArrayDeque<>(2))
          .add(new Queued(remote, change.version()));
    }
    if (!remote.tryPublish()) {
      remote.reservation = backlog.tryReserve(bytes);
      if (remote.reservation == null) {
        reset();
      }
    }
  }

  private void reset() {
    assert lock.isHeld();
    losses++;
    remotes.values().forEach(queue -> queue.forEach(queued -> queued.remote.discard()));
    remotes.clear();
    subscriptions.disconnectAllWatchers(CloseReason.MISSED_CHANGE);
    claims.values().forEach(Claim::wake);
  }

  /** Gives whoever waits at this resource another look, in a later step. */
  private void wake(long id) {
    Deque<Queued> queue = remotes.get(id);
    if (queue != null) {
      queue.element().remote.wake();
    }
    Claim claim = claims.get(id);
    if (claim != null) {
      claim.wake();
    }
  }

  /** A remote commit in one resource's queue. */
  private record Queued(Remote remote, long version) {}

  /** Something that waits for its place in the order. Many wake-ups in a step cost one look. */
  private abstract class Waiter {
    private boolean woken;

    abstract void look();

    final void wake() {
      if (!woken) {
        woken = true;
        lock.run(
            () -> {
              woken = false;
              look();
            });
      }
    }
  }

  /** A local command's hold on the order of its resources. */
  public final class Claim extends Waiter {
    private final long[] ids;
    private final int lossesAtStart = losses;
    private final long reportedAtStart = reported;
    private long @Nullable [] versions;
    private @Nullable Map<Long, Long> versionsById;
    private @Nullable Runnable continuation;
    private PipelineLock.@Nullable Alarm deadline;

    /** The resources before this index are at their versions. */
    private int caughtUp;

    private boolean spansReassignment;

    private Claim(long[] ids) {
      this.ids = ids;
    }

    /**
     * Gives the versions that were read, or written over, and runs the step when it is their turn.
     */
    public void found(long[] versions, Runnable step) {
      assert lock.isHeld();
      this.versions = versions;
      this.continuation = step;
      look();
      if (continuation != null) {
        deadline = lock.after(maxWaitNanos, this::giveUp);
        lock.afterUnlock(requireNonNull(feed)::catchUp);
      }
      wakeRemotes();
    }

    /**
     * Whether commits may have been missed or a resource changed hands meanwhile, so that a new
     * subscription cannot be trusted.
     */
    public boolean spansLoss() {
      return losses != lossesAtStart || spansReassignment;
    }

    public void release() {
      assert lock.isHeld();
      for (long id : ids) {
        claims.remove(id, this);
      }
      wakeRemotes();
    }

    @Override
    void look() {
      Runnable step = continuation;
      if (step == null || isAhead()) {
        return;
      }
      continuation = null;
      if (deadline != null) {
        deadline.cancel();
      }
      disconnectStragglers();
      step.run();
    }

    private boolean isAhead() {
      while (caughtUp < ids.length && lead(caughtUp) <= 0) {
        caughtUp++;
      }
      return caughtUp < ids.length;
    }

    private void giveUp() {
      caughtUp = ids.length;
      look();
    }

    /** Watchers are behind if the wait ran out, and ahead if the database was restored. */
    private void disconnectStragglers() {
      for (int i = 0; i < ids.length; i++) {
        if (lead(i) != 0) {
          subscriptions.disconnectWatchers(ids[i], CloseReason.MISSED_CHANGE);
        }
      }
    }

    /** How many versions this command is ahead of a resource's watchers. */
    private long lead(int index) {
      Topic topic = subscriptions.topic(ids[index]);
      return topic == null ? 0 : requireNonNull(versions)[index] - topic.version;
    }

    private boolean mayPrecede(Remote remote, Change change) {
      if (versions == null) {
        return remote.number > reportedAtStart;
      }
      if (versionsById == null) {
        versionsById = new HashMap<>();
        for (int i = 0; i < ids.length; i++) {
          versionsById.put(ids[i], versions[i]);
        }
      }
      return requireNonNull(versionsById.get(change.id())) < change.version();
    }

    private void wakeRemotes() {
      for (int i = 0; i < ids.length && !remotes.isEmpty(); i++) {
        ChangeOrder.this.wake(ids[i]);
      }
    }
  }

  /** A commit from the feed. */
  private final class Remote extends Waiter {
    private final List<Change> changes;
    private final long number;
    private @Nullable Reservation reservation;
    private boolean done;

    Remote(List<Change> changes, long number) {
      this.changes = changes;
      this.number = number;
    }

    @Override
    void look() {
      tryPublish();
    }

    boolean tryPublish() {
      if (done || !changes.stream().allMatch(this::isDue)) {
        return false;
      }
      discard();
      publisher.publish(changes.stream().filter(this::isNews).toList(), null);
      for (Change change : changes) {
        Deque<Queued> queue = requireNonNull(remotes.get(change.id()));
        queue.remove();
        if (queue.isEmpty()) {
          remotes.remove(change.id());
        }
        ChangeOrder.this.wake(change.id());
      }
      return true;
    }

    void discard() {
      done = true;
      if (reservation != null) {
        reservation.release();
      }
    }

    private boolean isDue(Change change) {
      Claim claim = claims.get(change.id());
      return equals(requireNonNull(remotes.get(change.id())).element().remote)
          && (claim == null || !claim.mayPrecede(this, change));
    }

    /**
     * Whether it is the next version for the resource's watchers. After a gap they are
     * disconnected.
     */
    private boolean isNews(Change change) {
      Topic topic = subscriptions.topic(change.id());
      if (topic != null && change.version() > topic.version + 1) {
        subscriptions.disconnectWatchers(change.id(), CloseReason.MISSED_CHANGE);
      }
      return topic != null && change.version() == topic.version + 1;
    }
  }
}
