package io.github.ulda4j.internal.stages.transfer;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Victims;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.session.Session;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;

/**
 * Keeps uploads and pins, which may last for hours, from holding a budget against others. A
 * transfer is discarded only when another needs its room and that is enough, or when the heap is
 * short.
 *
 * <p>Those that have stalled go first. Every byte that a transfer moves buys it time, at {@link
 * #SLOWEST_BYTES_PER_SECOND}, and it can save up to {@link Timeout#TRANSFER_STALL}. So a trickle
 * runs out as silence does. Next go the newest transfers of whoever holds most.
 */
public final class OpenTransfers {
  /** Half the speed of the slowest link that is served, which leaves room for Base64. */
  private static final long SLOWEST_BYTES_PER_SECOND = 10_000;

  private static final long NANOS_PER_BYTE = SECONDS.toNanos(1) / SLOWEST_BYTES_PER_SECOND;

  /** A client that needs no more than this fraction of a budget is served at anyone's cost. */
  private static final int MODEST_PART = 32;

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final long maxSavedNanos;

  /** When each transfer runs out of time, with the oldest transfer first. */
  private final Map<OpenTransfer, Long> paidUntil = new LinkedHashMap<>();

  public OpenTransfers(PipelineLock lock, Diagnostics diagnostics, long maxSavedNanos) {
    this.lock = lock;
    this.diagnostics = diagnostics;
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

  /** Discards what must yield to a session that needs those bytes, and says if there was any. */
  public boolean makeRoom(Budget budget, Session asker, long bytes) {
    assert lock.isHeld();
    boolean discarded = false;
    // A pin frees nothing while others share its snapshot, so one round may not be enough.
    for (List<OpenTransfer> victims = chooseVictims(budget, asker, bytes);
        !victims.isEmpty();
        victims = chooseVictims(budget, asker, bytes)) {
      victims.forEach(victim -> discard(victim, budget.name()));
      discarded = true;
    }
    return discarded;
  }

  /**
   * Discards transfers until at most that much of the budget is used: first those that have
   * stalled, and then the largest of the clients that hold most.
   */
  public void shrink(Budget budget, long bytes) {
    assert lock.isHeld();
    Limit limit = budget.name();
    List<OpenTransfer> stalled = new ArrayList<>();
    List<OpenTransfer> moving = new ArrayList<>();
    paidUntil.keySet().forEach(open -> (timeLeft(open) < 0 ? stalled : moving).add(open));
    for (List<OpenTransfer> group : List.of(stalled, moving)) {
      for (OpenTransfer victim :
          Victims.inOrder(group, open -> open.session().client(), open -> open.held(limit))) {
        if (budget.used() > bytes) {
          discard(victim, limit);
        }
      }
    }
  }

  /**
   * Returns how much of that budget open transfers hold. Commits and storage reads hold the rest.
   */
  public long held(Budget budget) {
    assert lock.isHeld();
    return paidUntil.keySet().stream().mapToLong(open -> open.held(budget.name())).sum();
  }

  private void discard(OpenTransfer victim, Limit budget) {
    String fault =
        timeLeft(victim) < 0
            ? "it had stalled for Timeout." + Timeout.TRANSFER_STALL
            : "its client held more than its share";
    diagnostics.warn(
        "Discarded " + victim.description() + " to free Limit." + budget + ": " + fault);
    victim.discard();
  }

  /** Returns none if the bytes fit already, or would not fit anyway. */
  private List<OpenTransfer> chooseVictims(Budget budget, Session asker, long bytes) {
    List<OpenTransfer> victims = chooseVictims(budget, asker, bytes, Session::client);
    if (!victims.isEmpty() || asker.principal() != null) {
      return victims;
    }
    // Many users may be behind one address, so its connections share among themselves too.
    return chooseVictims(
        budget, asker, bytes, session -> session.client().equals(asker.client()) ? session : asker);
  }

  /** The asker's own party yields nothing. */
  private List<OpenTransfer> chooseVictims(
      Budget budget, Session asker, long bytes, Function<Session, Object> partyOf) {
    long missing = budget.used() + bytes - budget.limit();
    if (missing <= 0) {
      return List.of();
    }
    Limit limit = budget.name();
    List<OpenTransfer> stalled = new ArrayList<>();
    Map<Object, Holder> holders = new LinkedHashMap<>();
    for (OpenTransfer transfer : paidUntil.keySet()) {
      if (transfer.held(limit) == 0) {
        continue;
      }
      if (!transfer.session().equals(asker) && timeLeft(transfer) < 0) {
        stalled.add(transfer);
      } else {
        holders
            .computeIfAbsent(partyOf.apply(transfer.session()), c -> new Holder(limit))
            .add(transfer);
      }
    }
    List<OpenTransfer> victims = new ArrayList<>();
    stalled.sort(comparingLong(this::timeLeft));
    for (int i = 0; i < stalled.size() && missing > 0; i++) {
      victims.add(stalled.get(i));
      missing -= stalled.get(i).held(limit);
    }
    Holder own = holders.remove(partyOf.apply(asker));
    long wanted = bytes + (own == null ? 0 : own.bytes);
    Queue<Holder> largestFirst = new PriorityQueue<>(comparingLong(holder -> -holder.bytes));
    largestFirst.addAll(holders.values());
    while (missing > 0 && !largestFirst.isEmpty()) {
      Holder holder = largestFirst.remove();
      if (holder.mustYield(wanted, wanted <= budget.limit() / MODEST_PART)) {
        OpenTransfer victim = holder.removeNewest();
        victims.add(victim);
        missing -= victim.held(limit);
        largestFirst.add(holder);
      }
    }
    return missing > 0 ? List.of() : victims;
  }

  /** A step that is still on its way counts already, since one can take minutes on a slow link. */
  private long timeLeft(OpenTransfer transfer) {
    Session session = transfer.session();
    long onTheWay = session.assembly().bytes() + session.outbox().bytes();
    return requireNonNull(paidUntil.get(transfer)) - lock.now() + onTheWay * NANOS_PER_BYTE;
  }

  /** One client's transfers in one budget. */
  private static final class Holder {
    private final Limit limit;
    private final Deque<OpenTransfer> transfers = new ArrayDeque<>();
    long bytes;

    Holder(Limit limit) {
      this.limit = limit;
    }

    void add(OpenTransfer transfer) {
      transfers.add(transfer);
      bytes += transfer.held(limit);
    }

    /** Two clients with one large transfer each would otherwise keep undoing each other's work. */
    boolean mustYield(long wanted, boolean modest) {
      return bytes / 2 > wanted && (modest || transfers.size() > 1);
    }

    OpenTransfer removeNewest() {
      OpenTransfer newest = transfers.removeLast();
      bytes -= newest.held(limit);
      return newest;
    }
  }
}
