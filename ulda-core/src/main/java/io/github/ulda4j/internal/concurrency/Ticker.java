package io.github.ulda4j.internal.concurrency;

import org.jspecify.annotations.Nullable;

/** Repeats a step under the lock, from {@link #start} to {@link #stop}. */
public final class Ticker {
  private final PipelineLock lock;
  private final long periodNanos;
  private final Runnable step;
  private PipelineLock.@Nullable Alarm next;

  public Ticker(PipelineLock lock, long periodNanos, Runnable step) {
    this.lock = lock;
    this.periodNanos = periodNanos;
    this.step = step;
  }

  /** Runs the step after each period from now, unless it is being repeated already. */
  public void start() {
    assert lock.isHeld();
    if (next == null) {
      next = lock.after(periodNanos, this::tick);
    }
  }

  /** The step itself may call this. */
  public void stop() {
    if (next != null) {
      next.cancel();
      next = null;
    }
  }

  private void tick() {
    next = lock.after(periodNanos, this::tick);
    step.run();
  }
}
