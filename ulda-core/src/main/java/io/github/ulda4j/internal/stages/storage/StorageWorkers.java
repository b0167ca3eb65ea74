package io.github.ulda4j.internal.stages.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import org.jspecify.annotations.Nullable;

/**
 * The threads that call storage. Each makes one call after another while the {@link CallQueue} has
 * any that are due. Another starts only when all are busy, up to the adapter's concurrency.
 */
final class StorageWorkers {
  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final CallQueue queue;
  private final int maxWorkers;

  private int workers;

  /** Workers that are between calls. While there is one, new work needs no new thread. */
  private int idleWorkers;

  private long lastEndedAt;
  private boolean lastWasAnswered;
  private boolean watchingForStall;
  private boolean stopped;

  StorageWorkers(PipelineLock lock, Diagnostics diagnostics, int maxConcurrency) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.queue = new CallQueue(lock, maxConcurrency);
    this.maxWorkers = Math.max(1, maxConcurrency);
  }

  <Q, A> CallQueue.Line<Q, A> newLine(Merger<Q, A> merger) {
    return queue.new Line<>(merger, this::dispatch);
  }

  boolean hasAnsweredWithin(long nanos) {
    assert lock.isHeld();
    return lastWasAnswered && lock.now() - lastEndedAt < nanos;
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
    if (idleWorkers == 0) {
      startWorkerIfUseful();
    }
    if (!watchingForStall && !queue.isEmpty()) {
      watchingForStall = true;
      lock.after(
          CallQueue.STALL_NANOS,
          () -> {
            watchingForStall = false;
            if (queue.isStalled()) {
              startWorkerIfUseful();
            }
            dispatch();
          });
    }
  }

  private void startWorkerIfUseful() {
    if (workers < maxWorkers && queue.hasCallDue()) {
      workers++;
      idleWorkers++;
      lock.afterUnlock(new Worker()::start);
    }
  }

  private enum Stage {
    TAKE,
    PERFORM,
    COMPLETE,
    CLOSED
  }

  private final class Worker {
    private @Nullable Call<?, ?> call;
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
      call = queue.take();
      if (call == null) {
        workers--;
      }
      dispatch();
    }

    private void complete() {
      Call<?, ?> finished = requireNonNull(call);
      call = null;
      idleWorkers++;
      lastEndedAt = lock.now();
      lastWasAnswered = finished.wasAnswered();
      queue.finish(finished);
      skipIfStopped();
    }
  }
}
