package io.github.ulda4j.internal.session;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.budget.Budget;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** One round of closing connections, until a budget of backlogs is within a limit again. */
final class Eviction {
  /** A round frees this much more than it must, since it looks at every session. */
  private static final int HEADROOM_PERCENT = 1;

  private record Holder(Session session, long bytes, long idleNanos, boolean stalled) {}

  private final Budget budget;
  private final CloseReason reason;
  private final List<Holder> stalestFirst = new ArrayList<>();
  private final Map<Client, Long> bytesByClient = new HashMap<>();

  Eviction(
      Budget budget,
      CloseReason reason,
      Collection<Session> sessions,
      Function<Session, Backlog> backlogOf,
      long now) {
    this.budget = budget;
    this.reason = reason;
    for (Session session : sessions) {
      Backlog backlog = backlogOf.apply(session);
      if (!backlog.isEmpty()) {
        long bytes = backlog.bytes();
        stalestFirst.add(
            new Holder(session, bytes, now - backlog.progressedAt(), backlog.isStalled(now)));
        bytesByClient.merge(session.client(), bytes, Long::sum);
      }
    }
    stalestFirst.sort(Comparator.comparingLong(Holder::idleNanos).reversed());
  }

  /**
   * Backlogs of no more than {@code smallBytes} come last. A flood can turn the whole budget over
   * between two frames of a small packet, whose sender would then seem the stalest.
   */
  void run(long limit, long smallBytes) {
    long comfortable = limit - limit / 100 * HEADROOM_PERCENT;
    Predicate<Holder> large = holder -> holder.bytes > smallBytes;
    closeDownTo(comfortable, large.and(Holder::stalled));
    long share = shareOf(comfortable);
    Predicate<Holder> greedy = holder -> bytesOf(holder.session.client()) > share;
    closeDownTo(comfortable, large.and(greedy));
    closeDownTo(limit, greedy);
    closeDownTo(limit, holder -> true);
  }

  /** Divides the room equally, and what a client leaves of its part among those who want more. */
  private long shareOf(long room) {
    long[] holdings = bytesByClient.values().stream().mapToLong(Long::longValue).sorted().toArray();
    long left = room;
    for (int i = 0; i < holdings.length; i++) {
      long share = left / (holdings.length - i);
      if (holdings[i] > share) {
        return share;
      }
      left -= holdings[i];
    }
    return room;
  }

  private void closeDownTo(long target, Predicate<Holder> chosen) {
    for (Holder holder : stalestFirst) {
      Session session = holder.session;
      if (budget.used() > target && !session.isClosed() && chosen.test(holder)) {
        bytesByClient.merge(session.client(), -holder.bytes, Long::sum);
        session.closeNow(reason, null);
      }
    }
  }

  private long bytesOf(Client client) {
    return bytesByClient.getOrDefault(client, 0L);
  }
}
