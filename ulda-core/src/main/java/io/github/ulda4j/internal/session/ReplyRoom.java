package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/**
 * Tells whether {@link Limit#OUTBOUND_BYTES} has room for the reply to another read, beside the
 * replies of those under way. Reads then wait for clients to take their output, where they would
 * otherwise have those clients evicted.
 *
 * <p>Nobody waits for output that has stalled, or for that of another client which holds more than
 * its share. If the budget runs out, theirs are the connections that are closed.
 */
public final class ReplyRoom {
  private static final int CLIENT_PART = 8;

  /** A survey looks at every session, so it serves for this long. */
  private static final long SURVEY_NANOS = MILLISECONDS.toNanos(100);

  private final PipelineLock lock;
  private final Budget budget;
  private final Collection<Session> sessions;

  /** The rest is for notifications, and for replies that are larger than expected. */
  private final long room;

  private long expected;
  private Map<Client, Long> greedy = Map.of();
  private long greedyBytes;
  private long stalledBytes;
  private long surveyedAt;

  ReplyRoom(PipelineLock lock, Budget budget, Collection<Session> sessions) {
    this.lock = lock;
    this.budget = budget;
    this.sessions = sessions;
    this.room = budget.limit() - budget.limit() / 16 * 3;
    this.surveyedAt = lock.now() - SURVEY_NANOS;
  }

  /** Counts bytes that a read is likely to return, or with a negative amount has returned. */
  public void expect(Session session, long bytes) {
    expected += bytes;
    session.hold(Limit.OUTBOUND_BYTES, bytes);
  }

  public boolean admits(Session session) {
    assert lock.isHeld();
    long demand = budget.used() + expected;
    if (demand <= room) {
      return true;
    }
    long now = lock.now();
    if (now - surveyedAt >= SURVEY_NANOS) {
      survey(now);
    }
    return demand - stalledBytes - (greedy.containsKey(session.client()) ? 0 : greedyBytes) <= room;
  }

  private void survey(long now) {
    surveyedAt = now;
    stalledBytes = 0;
    greedy = new HashMap<>();
    for (Session session : sessions) {
      long bytes = session.holdings.of(Limit.OUTBOUND_BYTES);
      if (session.outbox().isStalled(now)) {
        stalledBytes += session.outbox().bytes();
      } else {
        bytes += session.outbox().bytes();
      }
      if (bytes > 0) {
        greedy.merge(session.client(), bytes, Long::sum);
      }
    }
    greedy.values().removeIf(bytes -> bytes <= budget.limit() / CLIENT_PART);
    greedyBytes = greedy.values().stream().mapToLong(Long::longValue).sum();
  }
}
