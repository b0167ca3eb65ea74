package io.github.ulda4j.postgres;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link PostgresStorage}. They are immutable; start from {@link #defaults()}.
 */
public final class PostgresOptions {
  private static final Duration SHORTEST = Duration.ofMillis(500);
  private static final Duration LONGEST = Duration.ofDays(1);

  private final int connections;
  private final Duration timeout;
  private final Duration feedTimeout;

  private PostgresOptions(int connections, Duration timeout, Duration feedTimeout) {
    if (connections < 1) {
      throw new IllegalArgumentException("connections must be positive: " + connections);
    }
    checkRange("timeout", timeout);
    checkRange("feedTimeout", feedTimeout);
    this.connections = connections;
    this.timeout = timeout;
    this.feedTimeout = feedTimeout;
  }

  /** Returns the default settings. */
  public static PostgresOptions defaults() {
    return new PostgresOptions(10, Duration.ofSeconds(10), Duration.ofSeconds(10));
  }

  /**
   * Returns how many storage calls run at once; 10 by default. The adapter's own pool may open two
   * more for its upkeep.
   */
  public int connections() {
    return connections;
  }

  /**
   * Returns how long a call may use its connection, plus a second for every 4 MiB that it moves; 10
   * seconds by default. It may wait half as long for a connection, or for a row lock. A read gets
   * the time for up to 8 MiB before it knows its size.
   */
  public Duration timeout() {
    return timeout;
  }

  /**
   * Returns how far the change feed may fall behind before this server disconnects its watchers; 10
   * seconds by default. After three times as long, the other servers stop keeping their commits for
   * this one, and it disconnects every client that has a principal.
   */
  public Duration feedTimeout() {
    return feedTimeout;
  }

  /** Returns these settings with another number of {@link #connections()}. */
  public PostgresOptions withConnections(int connections) {
    return new PostgresOptions(connections, timeout, feedTimeout);
  }

  /** Returns these settings with another {@link #timeout()}, from half a second to a day. */
  public PostgresOptions withTimeout(Duration timeout) {
    return new PostgresOptions(connections, timeout, feedTimeout);
  }

  /** Returns these settings with another {@link #feedTimeout()}, from half a second to a day. */
  public PostgresOptions withFeedTimeout(Duration feedTimeout) {
    return new PostgresOptions(connections, timeout, feedTimeout);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PostgresOptions that
        && connections == that.connections
        && timeout.equals(that.timeout)
        && feedTimeout.equals(that.feedTimeout);
  }

  @Override
  public int hashCode() {
    return Objects.hash(connections, timeout, feedTimeout);
  }

  @Override
  public String toString() {
    return "PostgresOptions[connections="
        + connections
        + ", timeout="
        + timeout
        + ", feedTimeout="
        + feedTimeout
        + "]";
  }

  Duration waitTimeout() {
    return timeout.dividedBy(2);
  }

  /** Returns the wait for a lock, as a value of {@code lock_timeout}. */
  String lockTimeout() {
    return Long.toString(waitTimeout().toMillis());
  }

  Duration upkeepInterval() {
    return feedTimeout.dividedBy(10);
  }

  Duration patience() {
    return feedTimeout.multipliedBy(3);
  }

  private static void checkRange(String name, Duration value) {
    if (value.compareTo(SHORTEST) < 0 || value.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(name + " must be from 500 ms to a day: " + value);
    }
  }
}
