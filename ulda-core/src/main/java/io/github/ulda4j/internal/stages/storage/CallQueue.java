package io.github.ulda4j.internal.stages.storage;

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
 * to fill. Jobs wait in four lanes, which take turns: groups of reads, groups of writes, jobs that
 * travel alone, and bulky ones. Each lane leaves workers for those before it, so a read does not
 * queue behind writes, nor a small write behind large ones.
 */
final class CallQueue {
  static final long NEVER = Long.MAX_VALUE;
  private static final int GROUP_RESOURCES = 1024;
  private static final int GROUP_BYTES = 2 << 20;
  private static final int LARGE_BYTES = 256 * 1024;
  private static final int BULKY_BYTES = 8 << 20;

  private final PipelineLock lock;
  private final SingleLane singles;
  private final SingleLane bulky;
  private final GroupLane writes;
  private final GroupLane reads;
  private final List<Lane> lanes;
  private int nextLane;

  CallQueue(PipelineLock lock, int workers, boolean groupsWrites) {
    int besideReads = workers - workers / 4;
    int besideGroups = Math.max(1, groupsWrites ? besideReads - 1 : besideReads);
    this.lock = lock;
    reads = new GroupLane(workers);
    writes = new GroupLane(besideReads);
    singles = new SingleLane(besideGroups, writes);
    bulky = new SingleLane(Math.max(1, besideGroups / 2), singles);
    lanes = List.of(reads, writes, singles, bulky);
  }

  /** The jobs that wait for one kind of call. */
  final class Line<Q, A> {
    private final Merger<Q, A> merger;
    private final Runnable onAdded;
    private final GroupLane lane;
    private final Queue<Job<Q, A>> jobs = new ArrayDeque<>();

    Line(Merger<Q, A> merger, Runnable onAdded) {
      this.merger = merger;
      this.onAdded = onAdded;
      this.lane = merger instanceof WriteMerger ? writes : reads;
    }

    void add(Job<Q, A> job) {
      assert lock.isHeld();
      if (job.bytes() >= BULKY_BYTES || job.resources() > GROUP_RESOURCES) {
        bulky.waiting.add(Call.unbatched(merger, job));
      } else if (!merger.merges() || job.bytes() >= LARGE_BYTES) {
        singles.waiting.add(Call.unbatched(merger, job));
      } else {
        if (jobs.isEmpty()) {
          lane.ready.add(this);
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
        lane.ready.add(this);
      }
      return Call.group(merger, group);
    }
  }

  /** A call in flight. */
  record Flight(Call<?, ?> call, Lane lane, long leftAt) {}

  /** Returns how long it is until a call is due, unless one ends first. */
  long delay() {
    long now = lock.now();
    long least = NEVER;
    for (Lane lane : lanes) {
      least = Math.min(least, lane.delay(now));
    }
    return least;
  }

  /** Returns the next call, if one is due. It is in flight until it {@link #land lands}. */
  @Nullable Flight take() {
    assert lock.isHeld();
    while (!singles.isEmpty() && singles.waiting.element().isHopeless()) {
      lock.run(singles.remove()::skip);
    }
    long now = lock.now();
    for (int i = 0; i < lanes.size(); i++) {
      Lane lane = lanes.get(nextLane);
      nextLane = (nextLane + 1) % lanes.size();
      if (lane.delay(now) == 0) {
        Call<?, ?> call = lane.remove();
        lane.left(now, call);
        return new Flight(call, lane, now);
      }
    }
    return null;
  }

  /** Frees the call's place in its lane. */
  void land(Flight flight) {
    assert lock.isHeld();
    flight.lane.ended(flight);
  }

  /** Gives the jobs of a call that has landed their outcomes, or queues them to travel alone. */
  void deliver(Flight flight) {
    flight.call.complete(singles.waiting::add);
  }

  /** Fails every job that waits, without reaching the adapter. */
  void skipAll() {
    for (Lane lane : lanes) {
      while (!lane.isEmpty()) {
        lock.run(lane.remove()::skip);
      }
    }
  }

  /** Calls that share a number of workers. They count toward the outer lane's number too. */
  abstract static class Lane {
    private final int workers;
    private final @Nullable Lane outer;
    private int inFlight;

    Lane(int workers, @Nullable Lane outer) {
      this.workers = workers;
      this.outer = outer;
    }

    abstract boolean isEmpty();

    abstract Call<?, ?> remove();

    long delay(long now) {
      return isEmpty() || isFull() ? NEVER : 0;
    }

    void left(long now, Call<?, ?> call) {
      count(1);
    }

    void ended(Flight flight) {
      count(-1);
    }

    private boolean isFull() {
      return inFlight >= workers || (outer != null && outer.isFull());
    }

    private void count(int calls) {
      inFlight += calls;
      if (outer != null) {
        outer.count(calls);
      }
    }
  }

  private static final class SingleLane extends Lane {
    final Queue<Call<?, ?>> waiting = new ArrayDeque<>();

    SingleLane(int workers, Lane outer) {
      super(workers, outer);
    }

    @Override
    boolean isEmpty() {
      return waiting.isEmpty();
    }

    @Override
    Call<?, ?> remove() {
      return waiting.remove();
    }
  }

  private static final class GroupLane extends Lane {
    /** The lines that have jobs, in the order in which they send a group. */
    final Queue<Line<?, ?>> ready = new ArrayDeque<>();

    private final Pace pace;

    GroupLane(int workers) {
      super(workers, null);
      pace = new Pace(workers);
    }

    @Override
    boolean isEmpty() {
      return ready.isEmpty();
    }

    @Override
    Call<?, ?> remove() {
      return ready.remove().takeGroup();
    }

    @Override
    long delay(long now) {
      return super.delay(now) == NEVER ? NEVER : pace.delay(now, ready.element().jobs.size());
    }

    @Override
    void left(long now, Call<?, ?> call) {
      super.left(now, call);
      pace.left(now, call.size());
    }

    @Override
    void ended(Flight flight) {
      super.ended(flight);
      pace.ended(flight.leftAt, flight.call.tookNanos());
    }
  }
}
