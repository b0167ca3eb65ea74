package io.github.ulda4j.internal.budget;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Refusal;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Hands out a budget to commands that may wait for it, in order of arrival. Small requests have a
 * line of their own, so that they are never stuck behind a large one.
 */
public final class Waitlist {
  private static final int SMALL = 128 * 1024;

  private final PipelineLock lock;
  private final Budget budget;
  private final Set<Waiter> small = new LinkedHashSet<>();
  private final Set<Waiter> large = new LinkedHashSet<>();
  private volatile boolean contended;

  public Waitlist(PipelineLock lock, Budget budget) {
    this.lock = lock;
    this.budget = budget;
    budget.onRelease(
        () -> {
          if (contended) {
            lock.run(this::serve);
          }
        });
  }

  /** Calls one of the two steps: at once if there is room, otherwise later. */
  public void acquire(
      long bytes, long waitNanos, Consumer<Reservation> onGranted, Consumer<Refusal> onRefused) {
    assert lock.isHeld();
    if (bytes > budget.limit()) {
      onRefused.accept(Refusal.over(budget.name()));
      return;
    }
    Set<Waiter> line = bytes <= SMALL ? small : large;
    Reservation reservation = line.isEmpty() ? budget.tryReserve(bytes) : null;
    if (reservation != null) {
      onGranted.accept(reservation);
      return;
    }
    line.add(new Waiter(line, bytes, waitNanos, onGranted, onRefused));
    contended = true;
    lock.run(this::serve);
  }

  /** Reserves room that nobody is waiting for, or else none. Any thread may call it. */
  public Reservation spare(long bytes) {
    return new Reservation(budget, !contended && budget.tryCharge(bytes) ? bytes : 0);
  }

  public long limit() {
    return budget.limit();
  }

  private void serve() {
    serve(small);
    serve(large);
    contended = !small.isEmpty() || !large.isEmpty();
  }

  private void serve(Set<Waiter> line) {
    for (Iterator<Waiter> waiters = line.iterator(); waiters.hasNext(); ) {
      Waiter waiter = waiters.next();
      Reservation reservation = budget.tryReserve(waiter.bytes);
      if (reservation == null) {
        return;
      }
      waiters.remove();
      waiter.deadline.cancel();
      lock.run(() -> waiter.onGranted.accept(reservation));
    }
  }

  private final class Waiter {
    final long bytes;
    final Consumer<Reservation> onGranted;
    final PipelineLock.Alarm deadline;

    Waiter(
        Set<Waiter> line,
        long bytes,
        long waitNanos,
        Consumer<Reservation> onGranted,
        Consumer<Refusal> onRefused) {
      this.bytes = bytes;
      this.onGranted = onGranted;
      this.deadline =
          lock.after(
              waitNanos,
              () -> {
                line.remove(this);
                onRefused.accept(Refusal.waitedFor(budget.name()));
                serve();
              });
    }
  }
}
