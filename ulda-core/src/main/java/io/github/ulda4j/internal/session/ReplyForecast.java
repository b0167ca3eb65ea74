package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.Collection;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether {@link Limit#OUTBOUND_BYTES} can take the reply to another read, beside the replies
 * of those under way. Reads then wait for clients to take their output, where they would otherwise
 * have those clients closed.
 *
 * <p>Nobody waits for output that would {@linkplain Ranking#yieldingTo yield} to it. If the budget
 * runs out, those are the connections that are closed.
 */
public final class ReplyForecast {
  /** A client is over its share if it holds more than this fraction of the budget. */
  private static final int CLIENT_PART = 8;

  /** This much is kept for notifications, and for replies that are larger than expected. */
  private static final int KEPT_SIXTEENTHS = 3;

  /** A ranking looks at every session, so it serves for this long. */
  private static final long RANKING_NANOS = MILLISECONDS.toNanos(100);

  /** Output stalls by the passing of time alone, so no release announces it. */
  private static final long STALL_CHECK_NANOS = SECONDS.toNanos(1);

  private final PipelineLock lock;
  private final Budget budget;
  private final Collection<Session> sessions;
  private Runnable onImproved = () -> {};
  private long expected;
  private ToLongFunction<Object> yielding = client -> 0;
  private long rankedAt;
  private PipelineLock.@Nullable Alarm nextLook;

  ReplyForecast(PipelineLock lock, Budget budget, Collection<Session> sessions) {
    this.lock = lock;
    this.budget = budget;
    this.sessions = sessions;
    this.rankedAt = lock.now() - RANKING_NANOS;
  }

  /** Names what runs when a read that was turned down may fit, though no output was released. */
  public void onImproved(Runnable listener) {
    onImproved = listener;
  }

  /** Counts bytes that a read is likely to return, or with a negative amount has returned. */
  public void expect(Session session, long bytes) {
    expected += bytes;
    session.hold(Limit.OUTBOUND_BYTES, bytes);
    if (bytes < 0) {
      onImproved.run();
    }
  }

  public boolean admits(Session session) {
    assert lock.isHeld();
    long excess = expected + budget.limit() / 16 * KEPT_SIXTEENTHS - budget.free();
    if (excess <= 0) {
      return true;
    }
    boolean ranksAnew = lock.now() - rankedAt >= RANKING_NANOS;
    if (ranksAnew) {
      rank();
    }
    if (excess <= yielding.applyAsLong(session.client())) {
      return true;
    }
    if (nextLook == null) {
      nextLook = lock.after(ranksAnew ? STALL_CHECK_NANOS : RANKING_NANOS, this::lookAgain);
    }
    return false;
  }

  private void lookAgain() {
    nextLook = null;
    onImproved.run();
  }

  private void rank() {
    rankedAt = lock.now();
    Ranking<Session> ranking = Backlog.rank(sessions, Session::outbox, 0, rankedAt);
    for (Session session : sessions) {
      ranking.add(session, session.client(), session.holdings.of(Limit.OUTBOUND_BYTES), false, 0);
    }
    yielding = ranking.yieldingTo(budget.limit() / CLIENT_PART);
  }
}
