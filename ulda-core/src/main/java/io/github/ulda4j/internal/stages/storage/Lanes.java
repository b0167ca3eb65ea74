package io.github.ulda4j.internal.stages.storage;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Decides when storage is called, and for whom.
 *
 * <p>A lane is a thread that makes one call after another while there is work. Whatever has
 * gathered by the time a lane is free goes as one group; nothing waits for a group to fill. Two
 * groups in flight keep the database busy and the groups large. If no group has left for a while,
 * more lanes open, up to the adapter's concurrency, so that a stuck call holds up only its own
 * members. Large jobs, and jobs that cannot be merged, travel alone, and leave two lanes to the
 * groups.
 */
final class Lanes {
  private static final int GROUPS_IN_FLIGHT = 2;
  private static final int GROUP_RESOURCES = 1024;
  private static final int GROUP_BYTES = 2 << 20;
  private static final int LARGE_BYTES = 256 * 1024;
  private static final long STALL_NANOS = MILLISECONDS.toNanos(25);

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final int maxLanes;
  private final int maxLoners;

  /** The lines that have jobs, in the order in which they get a lane. */
  private final Queue<Line<?, ?>> ready = new ArrayDeque<>();

  private final Queue<Call<?, ?>> unbatched = new ArrayDeque<>();
  private int lanes;
  private int groupsInFlight;
  private int lonersInFlight;
  private boolean lonerIsNext;

  /** Lanes that are between calls. While there is one, new work needs no new thread. */
  private int idleWorkers;

  private long lastGroupAt;
  private long lastEndedAt;
  private boolean lastWasAnswered;
  private boolean watchingForStall;
  private boolean stopped;

  Lanes(PipelineLock lock, Diagnostics diagnostics, int maxLanes) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.maxLanes = Math.max(1, maxLanes);
    this.maxLoners = Math.max(1, maxLanes - GROUPS_IN_FLIGHT);
  }

  /** The jobs that wait for one kind of call. */
  final class Line<Q, A> {
    private final Merger<Q, A> merger;
    private final Queue<Job<Q, A>> jobs = new ArrayDeque<>();

    Line(Merger<Q, A> merger) {
      this.merger = merger;
    }

    void add(Job<Q, A> job) {
      if (!merger.merges() || job.bytes() >= LARGE_BYTES || job.resources() > GROUP_RESOURCES) {
        unbatched.add(new Call<>(merger, List.of(job)));
      } else {
        if (jobs.isEmpty()) {
          ready.add(this);
        }
        jobs.add(job);
      }
      dispatch();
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
      return new Call<>(merger, group);
    }
  }

  boolean hasAnsweredWithin(long nanos) {
    return lastWasAnswered && lock.now() - lastEndedAt < nanos;
  }

  void stop() {
    stopped = true;
    skipIfStopped();
  }

  private void skipIfStopped() {
    while (stopped && !(ready.isEmpty() && unbatched.isEmpty())) {
      Call<?, ?> call = ready.isEmpty() ? unbatched.remove() : ready.remove().takeGroup();
      lock.run(call::skip);
    }
  }

  private void dispatch() {
    skipIfStopped();
    if (idleWorkers == 0) {
      openLaneIfUseful();
    }
    if (!watchingForStall && !(ready.isEmpty() && unbatched.isEmpty())) {
      watchingForStall = true;
      lock.after(
          STALL_NANOS,
          () -> {
            watchingForStall = false;
            if (isStalled()) {
              openLaneIfUseful();
            }
            dispatch();
          });
    }
  }

  private void openLaneIfUseful() {
    if (lanes < maxLanes && (groupMayLeave() || lonerMayLeave())) {
      lanes++;
      idleWorkers++;
      lock.afterUnlock(new Lane()::start);
    }
  }

  private boolean groupMayLeave() {
    return !ready.isEmpty() && (groupsInFlight < GROUPS_IN_FLIGHT || isStalled());
  }

  private boolean lonerMayLeave() {
    return !unbatched.isEmpty() && lonersInFlight < maxLoners;
  }

  private boolean isStalled() {
    return lock.now() - lastGroupAt >= STALL_NANOS;
  }

  private enum Stage {
    TAKE,
    PERFORM,
    COMPLETE,
    CLOSED
  }

  private final class Lane {
    private @Nullable Call<?, ?> call;
    private boolean alone;
    private Stage stage = Stage.TAKE;

    void start() {
      try {
        lock.environment().runStorageLane(this::step);
      } catch (Throwable noThread) {
        diagnostics.failed("Starting a storage thread", noThread);
        lock.run(
            () -> {
              lanes--;
              idleWorkers--;
            });
      }
    }

    /** Taking is a step of its own, so that the replies of the last call are written first. */
    private boolean step() {
      switch (stage) {
        case TAKE -> {
          lock.run(this::take);
          stage = call == null ? Stage.CLOSED : Stage.PERFORM;
        }
        case PERFORM -> {
          requireNonNull(call).perform(lock.environment(), diagnostics);
          stage = Stage.COMPLETE;
        }
        default -> {
          lock.run(this::complete);
          stage = Stage.TAKE;
        }
      }
      return stage != Stage.CLOSED;
    }

    private void take() {
      idleWorkers--;
      while (!unbatched.isEmpty() && unbatched.element().isHopeless()) {
        lock.run(unbatched.remove()::skip);
      }
      boolean group = groupMayLeave();
      alone = lonerMayLeave() && (lonerIsNext || !group);
      lonerIsNext = !alone;
      if (alone) {
        lonersInFlight++;
        call = unbatched.remove();
      } else if (group) {
        groupsInFlight++;
        lastGroupAt = lock.now();
        call = ready.remove().takeGroup();
      } else {
        lanes--;
      }
      dispatch();
    }

    private void complete() {
      Call<?, ?> finished = requireNonNull(call);
      call = null;
      idleWorkers++;
      if (alone) {
        lonersInFlight--;
      } else {
        groupsInFlight--;
      }
      lastEndedAt = lock.now();
      lastWasAnswered = finished.wasAnswered();
      finished.complete(unbatched::add);
      skipIfStopped();
    }
  }
}
