package io.github.ulda4j.internal.stages.storage;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import org.jspecify.annotations.Nullable;

/**
 * The threads that call storage. Each makes one call after another while the {@link CallQueue} has
 * any that are due. Another starts only when all are busy, up to the adapter's concurrency.
 *
 * <p>A worker also writes the replies of its call. The next call waits for that, since handing it
 * to a second thread has been slower wherever it was measured.
 */
final class StorageWorkers {
  private static final long MOMENT_NANOS = MILLISECONDS.toNanos(10);

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final CallQueue queue;
  private final int maxWorkers;

  private int workers;

  /** Workers that are between calls. While there is one, new work needs no new thread. */
  private int idleWorkers;

  private long lastEndedAt;
  private boolean lastWasAnswered;

  /** Looks again when a group that has to wait is due. */
  private PipelineLock.@Nullable Alarm reminder;

  private long remindsAt;
  private boolean stopped;

  StorageWorkers(
      PipelineLock lock, Diagnostics diagnostics, int maxConcurrency, boolean groupsWrites) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.maxWorkers = Math.max(1, maxConcurrency);

    this.queue = new CallQueue(lock, maxWorkers, groupsWrites);
  }

  <Q, A> CallQueue.Line<Q, A> newLine(Merger<Q, A> merger) {
    return queue.new Line<>(merger, this::dispatch);
  }

  boolean hasJustAnswered() {
    assert lock.isHeld();
    return lastWasAnswered && lock.now() - lastEndedAt < MOMENT_NANOS;
  }

  void stop() {
    assert lock.isHeld();
    stopped = true;
    skipIfStopped();
  }

  private void skipIfStopped() {
    if (stopped) {
      queue.skipAll();
    }
  }

  private void dispatch() {
    skipIfStopped();
    if (workers == maxWorkers) {
      return;
    }
    long delay = queue.delay();
    if (delay == 0 && idleWorkers == 0) {
      startWorker();
    } else if (delay != CallQueue.NEVER) {
      remindIn(delay == 0 ? Pace.STALL_NANOS : delay);
    }
  }

  private void remindIn(long delay) {
    long at = lock.now() + delay;
    if (reminder != null && at - remindsAt > -delay / 2) {
      return;
    }
    if (reminder != null) {
      reminder.cancel();
    }
    remindsAt = at;
    reminder = lock.after(delay, this::remind);
  }

  /** A worker that counts as idle may still be writing replies. */
  private void remind() {
    reminder = null;
    if (workers < maxWorkers
        && queue.delay() == 0
        && lock.now() - lastEndedAt >= Pace.STALL_NANOS) {
      startWorker();
    }
    dispatch();
  }

  private void startWorker() {
    workers++;
    idleWorkers++;
    lock.afterUnlock(new Worker()::start);
  }

  private enum Stage {
    TAKE,
    PERFORM,
    COMPLETE,
    CLOSED
  }

  private final class Worker {
    private CallQueue.@Nullable Flight flight;
    private Stage stage = Stage.TAKE;

    void start() {
      try {
        lock.environment().runStorageWorker(this::step);
      } catch (Throwable noThread) {
        diagnostics.failed("Starting a storage thread", noThread);
        lock.run(
            () -> {
              workers--;
              idleWorkers--;
              remindIn(Pace.STALL_NANOS);
            });
      }
    }

    /** Taking is a step of its own, so that the replies of the last call are written first. */
    private boolean step() {
      switch (stage) {
        case TAKE -> {
          lock.run(this::take);
          stage = flight == null ? Stage.CLOSED : Stage.PERFORM;
        }
        case PERFORM -> {
          requireNonNull(flight).call().perform(lock.environment(), diagnostics);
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
      flight = queue.take();
      if (flight == null) {
        workers--;
      }
      dispatch();
    }

    private void complete() {
      CallQueue.Flight finished = requireNonNull(flight);
      flight = null;
      lastEndedAt = lock.now();
      lastWasAnswered = finished.call().wasAnswered();
      queue.land(finished);
      idleWorkers++;
      queue.deliver(finished);
      skipIfStopped();
    }
  }
}
