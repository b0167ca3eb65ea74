package io.github.ulda4j.internal.budget;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Where commands wait for a budget, in the order of their arrival. The line is served whenever one
 * of its budgets is released, so nothing polls. The pipeline's lock guards it.
 *
 * @param <W> what waits, which knows how much it needs
 */
public final class WaitingLine<W extends WaitingLine.Waiter> {
  /** One place in the line. */
  public interface Waiter {
    /**
     * Takes what it needs, if that is free, and returns whether it is done waiting. It is asked
     * only while it is the first, and leaves whatever follows to a later step.
     */
    boolean tryEnter();

    /** It is the first and has to wait on, so it may let others pass. */
    default void stillWaits() {}
  }

  private final PipelineLock lock;

  /** Each waiter, with its deadline if it has one. */
  private final Map<W, PipelineLock.@Nullable Alarm> waiters = new LinkedHashMap<>();

  private final AtomicBoolean timerWillServe = new AtomicBoolean();
  private boolean nextStepWillServe;
  private volatile boolean empty = true;
  private long moves;

  public WaitingLine(PipelineLock lock, Budget... budgets) {
    this.lock = lock;
    for (Budget budget : budgets) {
      budget.onRelease(this::wake);
    }
  }

  public void add(W waiter) {
    assert lock.isHeld();
    waiters.put(waiter, null);
    empty = false;
    // Another thread may have released its part just before it could see the waiter.
    wake();
  }

  /**
   * Runs the step if the waiter is still in the line after that long, and cannot enter even then.
   */
  public void setDeadline(W waiter, long nanos, Runnable onExpiry) {
    Runnable expire =
        () -> {
          serve();
          if (waiters.containsKey(waiter)) {
            onExpiry.run();
          }
        };
    waiters.put(waiter, lock.after(nanos, expire));
  }

  public void remove(W waiter) {
    if (waiter.equals(first())) {
      moves++;
      wake();
    }
    PipelineLock.Alarm deadline = waiters.remove(waiter);
    if (deadline != null) {
      deadline.cancel();
    }
    empty = waiters.isEmpty();
  }

  /** Has the line served soon. Any thread may call this, even under a connection's monitor. */
  public void wake() {
    if (empty) {
      return;
    }
    if (!lock.isHeld()) {
      if (timerWillServe.compareAndSet(false, true)) {
        lock.after(0, this::serve);
      }
    } else if (!nextStepWillServe) {
      nextStepWillServe = true;
      lock.run(this::serve);
    }
  }

  /** Any thread may ask. */
  public boolean isEmpty() {
    return empty;
  }

  public @Nullable W first() {
    assert lock.isHeld();
    return empty ? null : waiters.keySet().iterator().next();
  }

  /** Returns the waiters in their order. */
  Collection<W> all() {
    return Collections.unmodifiableSet(waiters.keySet());
  }

  /**
   * Returns how often the first has left, which tells a line that is long from one that is stuck.
   */
  long moves() {
    return moves;
  }

  private void serve() {
    timerWillServe.set(false);
    nextStepWillServe = false;
    for (W first = first(); first != null; first = first()) {
      if (!first.tryEnter()) {
        first.stillWaits();
        return;
      }
      remove(first);
    }
  }
}
