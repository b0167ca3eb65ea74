package io.github.ulda4j.internal.stages.storage;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that wait for storage, and which of them make the next call.
 *
 * <p>Whatever has gathered by the time a worker asks goes as one group; nothing waits for a group
 * to fill. Two groups in flight keep the database busy and the groups large. If no group has left
 * for a while, more may, so that a stuck call holds up only its own members. Large jobs, and jobs
 * that cannot be merged, travel unbatched, and leave room for two groups.
 */
final class CallQueue {
  static final long STALL_NANOS = MILLISECONDS.toNanos(25);

  private static final int GROUPS_IN_FLIGHT = 2;
  private static final int GROUP_RESOURCES = 1024;
  private static final int GROUP_BYTES = 2 << 20;
  private static final int LARGE_BYTES = 256 * 1024;

  private final PipelineLock lock;
  private final int maxUnbatched;

  /** The lines that have jobs, in the order in which they send a group. */
  private final Queue<Line<?, ?>> ready = new ArrayDeque<>();

  private final Queue<Call<?, ?>> unbatched = new ArrayDeque<>();
  private int groupsInFlight;
  private int unbatchedInFlight;
  private boolean unbatchedIsNext;
  private long lastGroupAt;

  CallQueue(PipelineLock lock, int maxConcurrency) {
    this.lock = lock;
    this.maxUnbatched = Math.max(1, maxConcurrency - GROUPS_IN_FLIGHT);
  }

  /** The jobs that wait for one kind of call. */
  final class Line<Q, A> {
    private final Merger<Q, A> merger;
    private final Runnable onAdded;
    private final Queue<Job<Q, A>> jobs = new ArrayDeque<>();

    Line(Merger<Q, A> merger, Runnable onAdded) {
      this.merger = merger;
      this.onAdded = onAdded;
    }

    void add(Job<Q, A> job) {
      assert lock.isHeld();
      if (!merger.merges() || job.bytes() >= LARGE_BYTES || job.resources() > GROUP_RESOURCES) {
        unbatched.add(Call.unbatched(merger, job));
      } else {
        if (jobs.isEmpty()) {
          ready.add(this);
        }
        jobs.add(job);
      }
      onAdded.run();
    }

    private Call<Q, A> takeGroup() {
      List<Job<Q, A>> group = new ArrayList<>(Math.min(jobs.size(), GROUP_RESOURCES));
      long resources = 0;
      long bytes = 0;
      while (!jobs.isEmpty() && resources < GROUP_RESOURCES && bytes < GROUP_BYTES) {
        Job<Q, A> job = jobs.remove();
        resources += job.resources();
        bytes += job.bytes();
        group.add(job);
      }
      if (!jobs.isEmpty()) {
        ready.add(this);
      }
      return Call.group(merger, group);
    }
  }

  boolean isEmpty() {
    return ready.isEmpty() && unbatched.isEmpty();
  }

  boolean hasCallDue() {
    return groupIsDue() || unbatchedIsDue();
  }

  boolean isStalled() {
    return lock.now() - lastGroupAt >= STALL_NANOS;
  }

  /** Returns the next call, if one is due. It is in flight until it is {@link #finish finished}. */
  @Nullable Call<?, ?> take() {
    assert lock.isHeld();
    while (!unbatched.isEmpty() && unbatched.element().isHopeless()) {
      lock.run(unbatched.remove()::skip);
    }
    boolean group = groupIsDue();
    boolean alone = unbatchedIsDue() && (unbatchedIsNext || !group);
    unbatchedIsNext = !alone;
    if (alone) {
      unbatchedInFlight++;
      return unbatched.remove();
    }
    if (!group) {
      return null;
    }
    groupsInFlight++;
    lastGroupAt = lock.now();
    return ready.remove().takeGroup();
  }

  /** Gives the call's jobs their outcomes, or queues them again unbatched. */
  void finish(Call<?, ?> call) {
    assert lock.isHeld();
    if (call.isGroup()) {
      groupsInFlight--;
    } else {
      unbatchedInFlight--;
    }
    call.complete(unbatched::add);
  }

  /** Fails every job that waits, without reaching the adapter. */
  void skipAll() {
    while (!isEmpty()) {
      Call<?, ?> call = ready.isEmpty() ? unbatched.remove() : ready.remove().takeGroup();
      lock.run(call::skip);
    }
  }

  private boolean groupIsDue() {
    return !ready.isEmpty() && (groupsInFlight < GROUPS_IN_FLIGHT || isStalled());
  }

  private boolean unbatchedIsDue() {
    return !unbatched.isEmpty() && unbatchedInFlight < maxUnbatched;
  }
}
