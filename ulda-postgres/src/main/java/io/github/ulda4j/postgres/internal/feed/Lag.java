package io.github.ulda4j.postgres.internal.feed;

import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.storage.ChangeFeed;
import java.time.Duration;

/**
 * How far a feed is behind. A timer looks at it, and not the feed's own thread, so that the server
 * hears of a loss even while that thread hangs in the database.
 */
final class Lag {
  private final Settings settings;
  private final ChangeFeed.Listener listener;

  /** The server has been told all that it needs of what was committed before this moment. */
  private volatile long currentAsOf = System.nanoTime();

  /** When every principal last had to log in again, or else when the feed began. */
  private volatile long loginsDroppedAt = System.nanoTime();

  Lag(Settings settings, ChangeFeed.Listener listener) {
    this.settings = settings;
    this.listener = listener;
  }

  static Duration since(long nanoTime) {
    return Duration.ofNanos(System.nanoTime() - nanoTime);
  }

  Duration get() {
    return since(currentAsOf);
  }

  /** Ignores an earlier moment: a commit is logged before it ends, so a slow one looks too old. */
  void caughtUpTo(long nanoTime) {
    if (nanoTime - currentAsOf > 0) {
      currentAsOf = nanoTime;
    }
  }

  /**
   * A revocation stays in the log for as long as the lease lasts. So logins are dropped only once
   * in that time, which also spares the host's login a storm of reconnects during an outage.
   */
  void reportIfTooLong() {
    Duration lag = get();
    if (lag.compareTo(settings.feedTimeout()) > 0) {
      listener.lost();
    }
    if (lag.compareTo(settings.patience()) > 0
        && since(loginsDroppedAt).compareTo(settings.patience()) > 0) {
      dropLogins();
    }
  }

  void dropLogins() {
    loginsDroppedAt = System.nanoTime();
    listener.revocationsLost();
  }
}
