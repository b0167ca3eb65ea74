package io.github.ulda4j.internal.concurrency;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Runs the host's plugin calls on as few threads as keep them moving.
 *
 * <p>Waking a thread costs far more than a quick call does, so one worker takes the calls in a row.
 * More start only when calls block: one for each waiting call while many have been slow, and
 * otherwise twice as many whenever the queue has stood still for a moment.
 *
 * <p>Callers take turns, one call each, so the questions about a wide fan-out do not delay other
 * connections' commands. Half of the threads are kept for callers that have no call running, so a
 * few connections whose calls block cannot hold up the rest either.
 */
public final class PluginWorkers {
  private static final long STALL_NANOS = MILLISECONDS.toNanos(2);
  private static final long SLOW_NANOS = MICROSECONDS.toNanos(200);

  /** Calls count as slow while more than this share of the recent ones were. */
  private static final double SLOW_SHARE = 0.2;

  private static final int RECENT_CALLS = 32;

  private record Call(Caller caller, Runnable task) {}

  /** One connection's calls. */
  private static final class Caller {
    final Object key;
    final Queue<Runnable> tasks = new ArrayDeque<>(1);
    int running;
    boolean inLine;

    Caller(Object key) {
      this.key = key;
    }
  }

  private final Environment environment;
  private final Executor threads;
  private final int maxWorkers;

  /** The callers that wait for their turn. */
  @GuardedBy("this")
  private final Queue<Caller> line = new ArrayDeque<>();

  /** How many tasks the callers in the line have. */
  @GuardedBy("this")
  private int waiting;

  @GuardedBy("this")
  private final Map<Object, Caller> callers = new HashMap<>();

  @GuardedBy("this")
  private int workers;

  @GuardedBy("this")
  private int running;

  @GuardedBy("this")
  private double slowShare;

  @GuardedBy("this")
  private long lastTakenAt;

  @GuardedBy("this")
  private boolean watchingForStall;

  /** {@code threads} must start each task at once. */
  public PluginWorkers(Environment environment, Executor threads, int maxWorkers) {
    this.environment = environment;
    this.threads = threads;
    this.maxWorkers = maxWorkers;
  }

  /** Queues a task, which must not throw. Equal keys stand for one caller. */
  public void run(Object key, Runnable task) {
    int more;
    synchronized (this) {
      Caller caller = callers.computeIfAbsent(key, Caller::new);
      caller.tasks.add(task);
      waiting += caller.inLine ? 1 : 0;
      lineUp(caller);
      more = reserveWorkers(workers == 0 || slowShare > SLOW_SHARE ? 1 : 0);
      watchForStall();
    }
    start(more);
  }

  /** Waits until every call has ended, or for that long. */
  public synchronized void awaitIdle(long nanos) throws InterruptedException {
    long deadline = environment.nanoTime() + nanos;
    for (long left = nanos; workers > 0 && left > 0; left = deadline - environment.nanoTime()) {
      NANOSECONDS.timedWait(this, left);
    }
  }

  /** Returns how many to start: no more than there are calls that no worker is about to take. */
  @GuardedBy("this")
  private int reserveWorkers(int wanted) {
    int unserved = waiting - (workers - running);
    int more = Math.max(0, Math.min(wanted, Math.min(unserved, maxWorkers - workers)));
    workers += more;
    return more;
  }

  @GuardedBy("this")
  private void watchForStall() {
    if (!watchingForStall && waiting > 0 && workers < maxWorkers) {
      watchingForStall = true;
      environment.schedule(STALL_NANOS, this::relieveStall);
    }
  }

  private void relieveStall() {
    int more;
    synchronized (this) {
      watchingForStall = false;
      boolean stalled = environment.nanoTime() - lastTakenAt >= STALL_NANOS / 2;
      more =
          reserveWorkers(slowShare > SLOW_SHARE ? maxWorkers : stalled ? Math.max(1, workers) : 0);
      watchForStall();
    }
    start(more);
  }

  private void start(int count) {
    for (int i = 0; i < count; i++) {
      try {
        threads.execute(this::work);
      } catch (RejectedExecutionException | OutOfMemoryError noThread) {
        // The calls stay queued, and the next look for a stall tries again.
        synchronized (this) {
          workers--;
          watchForStall();
        }
      }
    }
  }

  private void work() {
    Call call = next(null, 0);
    while (call != null) {
      long start = environment.nanoTime();
      call.task.run();
      // A plugin that leaves its thread interrupted must not fail the next call.
      Thread.interrupted();
      call = next(call, environment.nanoTime() - start);
    }
  }

  /** Returns null once this worker has nothing left to do, and no longer counts it. */
  private synchronized @Nullable Call next(@Nullable Call finished, long took) {
    if (finished != null) {
      slowShare += ((took > SLOW_NANOS ? 1 : 0) - slowShare) / RECENT_CALLS;
      finish(finished.caller);
    }
    for (Caller caller = line.poll(); caller != null; caller = line.poll()) {
      caller.inLine = false;
      waiting -= caller.tasks.size();
      if (mayRun(caller)) {
        Call call = new Call(caller, caller.tasks.remove());
        caller.running++;
        running++;
        lineUp(caller);
        lastTakenAt = environment.nanoTime();
        watchForStall();
        return call;
      }
    }
    if (--workers == 0) {
      notifyAll();
    }
    return null;
  }

  @GuardedBy("this")
  private void finish(Caller caller) {
    running--;
    caller.running--;
    if (caller.running == 0 && caller.tasks.isEmpty()) {
      callers.remove(caller.key);
    }
    lineUp(caller);
  }

  /** A caller that may not run now has a call running, and lines up again when that ends. */
  @GuardedBy("this")
  private void lineUp(Caller caller) {
    if (!caller.inLine && !caller.tasks.isEmpty() && mayRun(caller)) {
      caller.inLine = true;
      line.add(caller);
      waiting += caller.tasks.size();
    }
  }

  @GuardedBy("this")
  private boolean mayRun(Caller caller) {
    return caller.running == 0 || running < (maxWorkers + 1) / 2;
  }
}
