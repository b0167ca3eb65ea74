package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.stages.queue.ResourceQueue;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the resources that have expired. Storage hides them from their end on, so no client
 * depends on how soon this happens, and clients' commands go first.
 *
 * <p>It works in rounds, one at a time: it asks storage what is due, and deletes that. Storage also
 * says when the next round is worth it. While no resource has a lifetime, there is no timer and no
 * call. Every server sweeps, and one that finds another at it steps back.
 */
public final class Sweeper {
  /** A round is one commit, which a client's write may have to wait for. */
  private static final int MOST_RESOURCES = 4 * ProtocolLimits.MAX_ENTRIES;

  private static final long MOST_BYTES = 8 << 20;

  /** Resources that expire one after another gather for this long, and then share a commit. */
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(100);

  /** The pause after a failure or a lost race, and the delay before new lifetimes are looked at. */
  private static final Duration SOON = Duration.ofSeconds(1);

  /** The storage's clock may be set meanwhile, so a distant end is asked about again. */
  private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

  private final PipelineContext context;
  private final PipelineLock lock;
  private final @Nullable ExpiryStorage expiry;
  private final int mostResources;
  private Runnable onIdle = () -> {};
  private PipelineLock.@Nullable Alarm alarm;

  /** Whether a round begins within {@link #SOON} from now, or from the end of the present one. */
  private boolean expected;

  private boolean sweeping;
  private boolean stopped;
  private long startedAt;

  /**
   * It falls to one after a failure and then doubles, since a full disk takes only small commits.
   */
  private int limit;

  Sweeper(PipelineContext context, @Nullable ExpiryStorage expiry) {
    this.context = context;
    this.lock = context.lock;
    this.expiry = expiry;
    mostResources = context.storage.commitsGroups() ? MOST_RESOURCES : ProtocolLimits.MAX_ENTRIES;
    limit = mostResources;
  }

  /** Takes up the lifetimes that were stored before this server started. This blocks. */
  public void start() {
    if (expiry != null && mayHoldLifetimes(expiry)) {
      lock.run(() -> sweepIn(Duration.ZERO));
    }
  }

  private static boolean mayHoldLifetimes(ExpiryStorage expiry) {
    try {
      ExpiryStorage.Due due = expiry.due(1);
      return due.next() != null || !due.deletions().isEmpty();
    } catch (Exception outage) {
      // A server may start during an outage. The first round asks again, and reports the failure.
      return true;
    }
  }

  /** Has a round begin soon, because an end may be nearer than the one that is being waited for. */
  public void lookSoon() {
    assert lock.isHeld();
    if (!expected && expiry != null) {
      expected = true;
      if (!sweeping) {
        sweepIn(SOON);
      }
    }
  }

  /** Begins no further round, and runs the step once the present one, if any, has ended. */
  public void stop(Runnable whenIdle) {
    assert lock.isHeld();
    stopped = true;
    onIdle = whenIdle;
    cancelAlarm();
  }

  public boolean isIdle() {
    return !sweeping;
  }

  private void sweepIn(Duration pause) {
    cancelAlarm();
    if (!stopped) {
      expected = pause.compareTo(SOON) <= 0;
      alarm = lock.after(pause.toNanos(), this::sweep);
    }
  }

  private void cancelAlarm() {
    if (alarm != null) {
      alarm.cancel();
      alarm = null;
    }
  }

  private void sweep() {
    alarm = null;
    expected = false;
    sweeping = true;
    startedAt = lock.now();
    context.storage.findDue(requireNonNull(expiry), limit, this::found, failure -> fail());
  }

  private void found(ExpiryStorage.Due due) {
    limit = Math.min(mostResources, 2 * limit);
    List<Mutation> deletions = firstThatFit(due.deletions());
    Duration next = deletions.size() < due.deletions().size() ? Duration.ZERO : due.next();
    if (deletions.isEmpty() || stopped) {
      end(next);
    } else {
      new Round(deletions, next).begin();
    }
  }

  private static List<Mutation> firstThatFit(List<Mutation.Delete> deletions) {
    List<Mutation> fitting = new ArrayList<>();
    long bytes = 0;
    for (int i = 0; i < deletions.size() && bytes < MOST_BYTES; i++) {
      Metadata metadata = deletions.get(i).expected().metadata();
      bytes += metadata == null ? 0 : metadata.size();
      fitting.add(deletions.get(i));
    }
    return fitting;
  }

  private void fail() {
    limit = 1;
    end(SOON);
  }

  /** A backlog is swept with pauses as long as the rounds, so storage is free half of the time. */
  private void end(@Nullable Duration next) {
    sweeping = false;
    if (stopped) {
      onIdle.run();
    } else if (next == null) {
      if (expected) {
        sweepIn(SOON);
      }
    } else if (next.isZero()) {
      sweepIn(min(Duration.ofNanos(lock.now() - startedAt), SOON));
    } else {
      Duration wanted = next.compareTo(SHORTEST_PAUSE) < 0 ? SHORTEST_PAUSE : next;
      sweepIn(min(wanted, expected ? SOON : LONGEST_PAUSE));
    }
  }

  private static Duration min(Duration one, Duration other) {
    return one.compareTo(other) < 0 ? one : other;
  }

  /** The deletions of one round, in batches that reach a client as one ordinary notification. */
  private final class Round {
    private final List<List<Mutation>> batches = new ArrayList<>();
    private final long[] ids;
    private final @Nullable Duration next;
    private ResourceQueue.@Nullable Ticket turn;

    Round(List<Mutation> deletions, @Nullable Duration next) {
      this.ids = deletions.stream().mapToLong(Mutation::id).toArray();
      this.next = next;
      for (int from = 0; from < ids.length; from += ProtocolLimits.MAX_ENTRIES) {
        batches.add(
            deletions.subList(from, Math.min(ids.length, from + ProtocolLimits.MAX_ENTRIES)));
      }
    }

    /**
     * With a feed it waits for no resource, since the database orders the writes of all servers.
     */
    void begin() {
      if (context.order.hasFeed()) {
        delete();
      } else {
        turn = context.queue.joinUncounted(ids, this::delete);
      }
    }

    private void delete() {
      context.storage.deleteExpired(batches, this::deleted, this::failed);
    }

    private void deleted(List<Boolean> applied) {
      if (turn != null) {
        context.hostWrites.announceDeletions(batches, applied::get);
        turn.leave();
      }
      end(applied.contains(false) ? SOON : next);
    }

    private void failed(Throwable failure) {
      if (turn != null) {
        context.hostWrites.announceFailure(ids, failure);
        turn.leave();
      }
      fail();
    }
  }
}
