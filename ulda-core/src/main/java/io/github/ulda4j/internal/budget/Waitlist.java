package io.github.ulda4j.internal.budget;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Refusal;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hands out a budget to commands that may wait for it, in order of arrival.
 *
 * <p>Small requests have a line of their own, so that they are never stuck behind a large one. A
 * large request that fits overtakes the first in its line while that one waits for earlier holders.
 * Once only overtakers are in its way, no more may take what it needs, so it cannot starve.
 */
public final class Waitlist {
  private static final int SMALL = 128 * 1024;

  private final PipelineLock lock;
  private final Budget budget;
  private final Set<Waiter> small = new LinkedHashSet<>();
  private final Set<Waiter> large = new LinkedHashSet<>();
  private volatile boolean contended;

  /** Tells a line that is long from one that is stuck. */
  private long grants;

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

  /** Calls one of the two steps: at once if there is room, and at the latest after the wait. */
  public void acquire(
      long bytes, long waitNanos, Consumer<Reservation> onGranted, Consumer<Refusal> onRefused) {
    acquire(bytes, waitNanos, waitNanos, onGranted, onRefused);
  }

  /** Also renews the wait, up to {@code mostNanos} in all, while others are being served. */
  public void acquire(
      long bytes,
      long waitNanos,
      long mostNanos,
      Consumer<Reservation> onGranted,
      Consumer<Refusal> onRefused) {
    if (bytes > budget.limit()) {
      onRefused.accept(Refusal.over(budget.name()));
      return;
    }
    Waiter waiter = grantOrQueue(bytes, onGranted);
    if (waiter != null) {
      limitWait(waiter, waitNanos, mostNanos, onRefused);
    }
  }

  private void limitWait(
      Waiter waiter, long waitNanos, long mostNanos, Consumer<Refusal> onRefused) {
    long grantsBefore = grants;
    waiter.deadline =
        lock.after(
            waitNanos,
            () -> {
              if (grants != grantsBefore && mostNanos > waitNanos) {
                limitWait(waiter, waitNanos, mostNanos - waitNanos, onRefused);
              } else {
                lineFor(waiter.bytes).remove(waiter);
                onRefused.accept(Refusal.waitedFor(budget.name()));
                serve();
              }
            });
  }

  /** Waits without a deadline, which suits a budget whose holders never wait for a client. */
  public void acquire(long bytes, Consumer<Reservation> onGranted) {
    assert bytes <= budget.limit();
    grantOrQueue(bytes, onGranted);
  }

  /** Returns null if the request would have to wait. */
  public @Nullable Reservation tryAcquire(long bytes) {
    assert lock.isHeld();
    Set<Waiter> line = lineFor(bytes);
    if (line.isEmpty()) {
      return budget.tryReserve(bytes);
    }
    return bytes <= SMALL ? null : line.iterator().next().letPass(bytes);
  }

  /** Reserves room that nobody is waiting for, or else none. Any thread may call it. */
  public Reservation spare(long bytes) {
    return new Reservation(budget, !contended && budget.tryCharge(bytes) ? bytes : 0);
  }

  public long limit() {
    return budget.limit();
  }

  private Set<Waiter> lineFor(long bytes) {
    return bytes <= SMALL ? small : large;
  }

  private @Nullable Waiter grantOrQueue(long bytes, Consumer<Reservation> onGranted) {
    Reservation reservation = tryAcquire(bytes);
    if (reservation != null) {
      grants++;
      onGranted.accept(reservation);
      return null;
    }
    Waiter waiter = new Waiter(bytes, onGranted);
    lineFor(bytes).add(waiter);
    contended = true;
    // Another thread may have released room just before it could see the contention.
    lock.run(this::serveInOrder);
    return waiter;
  }

  private void serve() {
    serveInOrder();
    serveOvertakers();
  }

  private void serveInOrder() {
    serveInOrder(small);
    serveInOrder(large);
    contended = !small.isEmpty() || !large.isEmpty();
  }

  private void serveInOrder(Set<Waiter> line) {
    for (Iterator<Waiter> waiters = line.iterator(); waiters.hasNext(); ) {
      Waiter waiter = waiters.next();
      Reservation reservation = budget.tryReserve(waiter.bytes);
      if (reservation == null) {
        return;
      }
      waiters.remove();
      waiter.grant(reservation);
    }
  }

  private void serveOvertakers() {
    Iterator<Waiter> waiters = large.iterator();
    Waiter first = waiters.hasNext() ? waiters.next() : null;
    long free = budget.free();
    while (first != null && waiters.hasNext() && free > SMALL) {
      Waiter waiter = waiters.next();
      if (waiter.bytes <= free) {
        Reservation reservation = first.letPass(waiter.bytes);
        if (reservation == null) {
          return;
        }
        free -= waiter.bytes;
        waiters.remove();
        waiter.grant(reservation);
      }
    }
  }

  private final class Waiter {
    final long bytes;
    PipelineLock.@Nullable Alarm deadline;
    private final Consumer<Reservation> onGranted;
    private final List<Reservation> overtakers = new ArrayList<>(0);

    Waiter(long bytes, Consumer<Reservation> onGranted) {
      this.bytes = bytes;
      this.onGranted = onGranted;
    }

    /** Reserves room for a later request, unless only such requests keep this one waiting. */
    @Nullable Reservation letPass(long wanted) {
      overtakers.removeIf(reservation -> reservation.amount() == 0);
      long taken = overtakers.stream().mapToLong(Reservation::amount).sum();
      Reservation reservation = budget.free() + taken >= bytes ? null : budget.tryReserve(wanted);
      if (reservation != null) {
        overtakers.add(reservation);
      }
      return reservation;
    }

    void grant(Reservation reservation) {
      grants++;
      if (deadline != null) {
        deadline.cancel();
      }
      lock.run(() -> onGranted.accept(reservation));
    }
  }
}
