package io.github.ulda4j.internal.transfer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.session.Session;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps uploads and pins, which may last for hours, from holding a budget against others. A
 * transfer is discarded only when another needs what it holds and that is enough, or when the heap
 * is short.
 *
 * <p>The {@link Ranking} chooses, and stalled transfers go first. Every byte that a transfer moves
 * buys it time, at {@link #SLOWEST_BYTES_PER_SECOND}, and it can save up to {@link
 * Timeout#TRANSFER_STALL}. It has stalled when that time is used up, so a trickle runs out as
 * silence does.
 */
public final class OpenTransfers {
  /** Half the speed of the slowest link that is served, which leaves room for Base64. */
  private static final long SLOWEST_BYTES_PER_SECOND = 10_000;

  private static final long NANOS_PER_BYTE = SECONDS.toNanos(1) / SLOWEST_BYTES_PER_SECOND;

  /** A client that needs no more than this fraction of a budget is served at anyone's cost. */
  private static final int MODEST_PART = 32;

  private final PipelineLock lock;

  private final long maxSavedNanos;

  /** When each transfer runs out of time, with the oldest transfer first. */
  private final Map<OpenTransfer, Long> paidUntil = new LinkedHashMap<>();

  OpenTransfers(PipelineLock lock, long maxSavedNanos) {
    this.lock = lock;

    this.maxSavedNanos = maxSavedNanos;
  }

  void add(OpenTransfer transfer) {
    paidUntil.put(transfer, lock.now() + maxSavedNanos);
    transfer.session().login().countTransfer(1);
  }

  void remove(OpenTransfer transfer) {
    paidUntil.remove(transfer);
    transfer.session().login().countTransfer(-1);
  }

  void moved(OpenTransfer transfer, long bytes) {
    long now = lock.now();
    long saved = Math.max(0, requireNonNull(paidUntil.get(transfer)) - now);
    paidUntil.put(transfer, now + Math.min(maxSavedNanos, saved + bytes * NANOS_PER_BYTE));
  }

  /** Discards what must yield to a session that needs that much, and says if there was any. */
  boolean discardFor(Budget budget, Session asker, long amount) {
    assert lock.isHeld();
    boolean discarded = false;
    // A pin frees nothing while others share its snapshot, so one round may not be enough.
    for (List<OpenTransfer> yielding = yieldingTo(budget, asker, amount);
        !yielding.isEmpty();
        yielding = yieldingTo(budget, asker, amount)) {
      yielding.forEach(transfer -> discard(transfer, budget.name()));
      discarded = true;
    }
    return discarded;
  }

  /** Discards transfers until at most that much of the budget is used. */
  public void shrink(Budget budget, long bytes) {
    assert lock.isHeld();
    for (OpenTransfer transfer : rank(budget, null, Session::client).inOrder(bytes)) {
      if (budget.used() > bytes) {
        discard(transfer, budget.name());
      }
    }
  }

  /**
   * Returns how much of that budget open transfers hold. Commits and storage reads hold the rest.
   */
  public long held(Budget budget) {
    assert lock.isHeld();
    return paidUntil.keySet().stream().mapToLong(open -> open.held(budget)).sum();
  }

  private void discard(OpenTransfer transfer, Limit budget) {
    String fault =
        timeLeft(transfer) < 0
            ? "it had stalled for Timeout." + Timeout.TRANSFER_STALL
            : "its client held more than its share";
    transfer
        .session()
        .diagnostics()
        .warn("Discarded " + transfer.description() + " to free Limit." + budget + ": " + fault);
    transfer.discard();
  }

  /** Returns none if the amount fits already, or would not fit anyway. */
  private List<OpenTransfer> yieldingTo(Budget budget, Session asker, long amount) {
    long missing = amount - budget.free();
    if (missing <= 0) {
      return List.of();
    }
    long modest = budget.limit() / MODEST_PART;
    List<OpenTransfer> yielding =
        rank(budget, asker, Session::client).toFree(missing, asker.client(), amount, modest);
    if (!yielding.isEmpty() || asker.principal() != null) {
      return yielding;
    }
    // Many users may be behind one address, so its connections share among themselves too.
    return rank(budget, asker, session -> session.client().equals(asker.client()) ? session : asker)
        .toFree(missing, asker, amount, modest);
  }

  /**
   * The asker's own transfers never count as stalled. Of those that move, the newest goes first.
   */
  private Ranking<OpenTransfer> rank(
      Budget budget, @Nullable Session asker, Function<Session, Object> clientOf) {
    Ranking<OpenTransfer> ranking = new Ranking<>();
    long position = 0;
    for (OpenTransfer transfer : paidUntil.keySet()) {
      Session session = transfer.session();
      long overdue = -timeLeft(transfer);
      boolean stalled = overdue > 0 && !session.equals(asker);
      long precedence = stalled ? overdue : position++;
      ranking.add(transfer, clientOf.apply(session), transfer.held(budget), stalled, precedence);
    }
    return ranking;
  }

  /** A step that is still on its way counts already, since one can take minutes on a slow link. */
  private long timeLeft(OpenTransfer transfer) {
    Session session = transfer.session();
    long onTheWay = session.assembly().bytes() + session.outbox().bytes();
    return requireNonNull(paidUntil.get(transfer)) - lock.now() + onTheWay * NANOS_PER_BYTE;
  }
}
