package io.github.ulda4j.internal.budget;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Hands out reservations of one budget to commands that can wait for them.
 *
 * <p>Small requests wait apart from large ones, so that they are never stuck behind those. A large
 * request that fits overtakes the first while that one waits for earlier holders. Once only
 * overtakers are in the first one's way, no more may pass, so it cannot starve.
 *
 * <p>A request for more than there is goes alone: it gets all there is, once the budget is unused.
 */
public final class Allocator {
  private static final int SMALL = 128 * 1024;

  /** A budget counts as unused while others take at most this fraction of what is left to them. */
  private static final int UNUSED_PART = 4;

  private final PipelineLock lock;
  private final Budget budget;
  private final int percentLeftToOthers;
  private final WaitingLine<Request> small;
  private final WaitingLine<Request> large;
  private long grants;

  public Allocator(PipelineLock lock, Budget budget) {
    this(lock, budget, 0);
  }

  /** For a budget that is also charged directly, by others who cannot wait. */
  public Allocator(PipelineLock lock, Budget budget, int percentLeftToOthers) {
    this.lock = lock;
    this.budget = budget;
    this.percentLeftToOthers = percentLeftToOthers;
    small = new WaitingLine<>(lock, budget);
    large = new WaitingLine<>(lock, budget);
  }

  /** Waits without a deadline, which suits a budget whose holders never wait for a client. */
  public void acquire(long bytes, Consumer<Reservation> onGranted) {
    grantOrQueue(bytes, onGranted);
  }

  /**
   * Calls one of the two steps. The request is refused if it exceeds the budget, if nobody has been
   * served for {@code waitNanos}, or after about {@code mostNanos}.
   */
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
    Request request = grantOrQueue(bytes, onGranted);
    if (request != null) {
      request.giveUpIfStuck(
          () -> grants,
          waitNanos,
          mostNanos,
          () -> onRefused.accept(Refusal.waitedFor(budget.name())));
    }
  }

  /** Never refuses. If the line has not moved for that long, it passes on an empty reservation. */
  public void acquireOrGoOn(long bytes, long waitNanos, Consumer<Reservation> next) {
    Request request = grantOrQueue(bytes, next);
    if (request != null) {
      request.giveUpIfStuck(
          request.line::moves,
          waitNanos,
          Long.MAX_VALUE,
          () -> next.accept(new Reservation(budget, 0)));
    }
  }

  /** Returns null if the request would have to wait. */
  public @Nullable Reservation tryAcquire(long bytes) {
    Request first = lineFor(bytes).first();
    if (first == null) {
      return tryReserve(bytes);
    }
    return bytes <= SMALL ? null : first.letPass(bytes);
  }

  /** Reserves bytes that nobody is waiting for, or else none. Any thread may call it. */
  public Reservation spare(long bytes) {
    boolean charged = small.isEmpty() && large.isEmpty() && budget.tryCharge(bytes);
    return new Reservation(budget, charged ? bytes : 0);
  }

  public long limit() {
    return budget.limit();
  }

  private WaitingLine<Request> lineFor(long bytes) {
    return bytes <= SMALL ? small : large;
  }

  private @Nullable Request grantOrQueue(long bytes, Consumer<Reservation> onGranted) {
    Reservation reservation = tryAcquire(bytes);
    if (reservation != null) {
      grants++;
      onGranted.accept(reservation);
      return null;
    }
    Request request = new Request(bytes, onGranted);
    request.line.add(request);
    return request;
  }

  private @Nullable Reservation tryReserve(long bytes) {
    long used = budget.used();
    return fits(bytes, used) ? budget.tryReserve(Math.min(bytes, free(used))) : null;
  }

  private boolean fits(long bytes, long used) {
    return bytes <= free(used) || used <= leftToOthers() / UNUSED_PART;
  }

  private long free(long used) {
    return budget.limit() - leftToOthers() - used;
  }

  private long leftToOthers() {
    return budget.limit() / 100 * percentLeftToOthers;
  }

  private final class Request implements WaitingLine.Waiter {
    final WaitingLine<Request> line;
    private final long bytes;
    private final Consumer<Reservation> onGranted;
    private final List<Reservation> overtakers = new ArrayList<>(0);

    Request(long bytes, Consumer<Reservation> onGranted) {
      this.line = lineFor(bytes);
      this.bytes = bytes;
      this.onGranted = onGranted;
    }

    @Override
    public boolean tryEnter() {
      return grant(tryReserve(bytes));
    }

    @Override
    public void stillWaits() {
      if (bytes <= SMALL) {
        return;
      }
      List<Request> passed = new ArrayList<>(0);
      for (Request later : line.all()) {
        long free = free(budget.used());
        if (free <= SMALL) {
          break;
        }
        if (!equals(later) && later.bytes <= free) {
          if (!later.grant(letPass(later.bytes))) {
            break;
          }
          passed.add(later);
        }
      }
      passed.forEach(line::remove);
    }

    /** Reserves bytes for a later request, unless only such requests keep this one waiting. */
    @Nullable Reservation letPass(long wanted) {
      overtakers.removeIf(reservation -> reservation.amount() == 0);
      long taken = overtakers.stream().mapToLong(Reservation::amount).sum();
      Reservation reservation = fits(bytes, budget.used() - taken) ? null : tryReserve(wanted);
      if (reservation != null) {
        overtakers.add(reservation);
      }
      return reservation;
    }

    /** Leaves the line after a wait in which {@code progress} has not changed. */
    void giveUpIfStuck(LongSupplier progress, long waitNanos, long mostNanos, Runnable onGivenUp) {
      long before = progress.getAsLong();
      line.setDeadline(
          this,
          waitNanos,
          () -> {
            if (progress.getAsLong() != before && mostNanos > waitNanos) {
              giveUpIfStuck(progress, waitNanos, mostNanos - waitNanos, onGivenUp);
            } else {
              line.remove(this);
              onGivenUp.run();
            }
          });
    }

    private boolean grant(@Nullable Reservation reservation) {
      if (reservation != null) {
        grants++;
        lock.run(() -> onGranted.accept(reservation));
      }
      return reservation != null;
    }
  }
}
