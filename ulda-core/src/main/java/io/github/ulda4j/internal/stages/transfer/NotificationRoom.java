package io.github.ulda4j.internal.stages.transfer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.concurrency.Ticker;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * Makes a large commit wait until the budget for output has room for its notification, which would
 * otherwise evict the watchers who are still taking the one before.
 *
 * <p>A slow watcher must not stop writers for good. The first in line therefore goes on after a
 * while without room, and the usual eviction decides.
 */
public final class NotificationRoom {
  /** Output is written without the lock, so nothing tells the line that there is room again. */
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(20);

  /** This fraction of the budget is left to others. With much less, every read would be held. */
  private static final int KEPT_PART = 4;

  /** While no more than this fraction is used, a notification of any size has its turn. */
  private static final int QUIET_PART = 16;

  private record Waiter(long bytes, Consumer<Reservation> next) {}

  private final PipelineLock lock;
  private final Budget outbound;
  private final long maxWaitNanos;
  private final Ticker retries;
  private final Queue<Waiter> line = new ArrayDeque<>();
  private long firstSince;

  public NotificationRoom(PipelineLock lock, Budget outbound, long maxWaitNanos) {
    this.lock = lock;
    this.outbound = outbound;
    this.maxWaitNanos = maxWaitNanos;
    retries = new Ticker(lock, RETRY_NANOS, this::serve);
  }

  /** Passes on a reservation, which must be released in the step that publishes the commit. */
  public void acquire(long bytes, Consumer<Reservation> next) {
    assert lock.isHeld();
    if (line.isEmpty()) {
      firstSince = lock.now();
    }
    line.add(new Waiter(bytes, next));
    serve();
  }

  private void serve() {
    long now = lock.now();
    long room = outbound.limit() - outbound.limit() / KEPT_PART;
    boolean first = true;
    for (Iterator<Waiter> waiters = line.iterator(); waiters.hasNext(); ) {
      Waiter waiter = waiters.next();
      long used = outbound.used();
      boolean fits = used <= outbound.limit() / QUIET_PART || used + waiter.bytes <= room;
      if (fits || (first && now - firstSince >= maxWaitNanos)) {
        waiters.remove();
        firstSince = first ? now : firstSince;
        Reservation reservation = requireNonNull(outbound.tryReserve(0));
        reservation.resize(fits ? Math.min(waiter.bytes, room - used) : 0);
        lock.run(() -> waiter.next.accept(reservation));
      } else {
        first = false;
      }
    }
    if (line.isEmpty()) {
      retries.stop();
    } else {
      retries.start();
    }
  }
}
