package io.github.ulda4j.internal.session;

import io.github.ulda4j.internal.budget.Ranking;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Bytes that one connection holds of a shared budget until its client makes progress. */
public interface Backlog {
  /**
   * A stride is the progress that renews a backlog's deadline. Less does not, so a trickle runs
   * out.
   */
  int STRIDE_BYTES = 128 * 1024;

  /** The slowest link that is served makes a stride in less than this. */
  long STALL_NANOS = TimeUnit.SECONDS.toNanos(10);

  boolean isEmpty();

  long bytes();

  /** When it last moved, or last stopped being empty. */
  long progressedAt();

  /**
   * Whether it holds bytes, and has neither been empty nor made a stride since before that time.
   */
  boolean laggingSince(long time);

  /** Whether it moves too slowly for anyone else to wait for it. */
  default boolean isStalled(long now) {
    return laggingSince(now - STALL_NANOS);
  }

  /** Ranks one kind of backlog. Among those of one client, the longest idle yields first. */
  static Ranking<Session> rank(
      Collection<Session> sessions, Function<Session, Backlog> kind, long smallBytes, long now) {
    Ranking<Session> ranking = new Ranking<>(smallBytes);
    for (Session session : sessions) {
      Backlog backlog = kind.apply(session);
      long bytes = backlog.bytes();
      if (bytes > 0) {
        long idleNanos = now - backlog.progressedAt();
        ranking.add(session, session.client(), bytes, backlog.isStalled(now), idleNanos);
      }
    }
    return ranking;
  }
}
