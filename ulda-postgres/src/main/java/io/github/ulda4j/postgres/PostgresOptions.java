package io.github.ulda4j.postgres;

import io.github.ulda4j.postgres.internal.connection.Settings;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link PostgresStorage}. They are immutable; start from {@link #defaults()}.
 */
public final class PostgresOptions {
  private static final Duration SHORTEST = Duration.ofMillis(500);
  private static final Duration LONGEST = Duration.ofDays(1);

  final Settings settings;
  final boolean upgrades;

  private PostgresOptions(
      int connections, Duration timeout, Duration feedTimeout, boolean upgrades) {
    if (connections < 1) {
      throw new IllegalArgumentException("connections must be positive: " + connections);
    }
    checkRange("timeout", timeout);
    checkRange("feedTimeout", feedTimeout);
    settings = new Settings(connections, timeout, feedTimeout);
    this.upgrades = upgrades;
  }

  /** Returns the default settings. */
  public static PostgresOptions defaults() {
    return new PostgresOptions(10, Duration.ofSeconds(10), Duration.ofSeconds(10), true);
  }

  /**
   * Returns how many storage calls run at once; 10 by default. The adapter's own pool may open two
   * more for its upkeep.
   */
  public int connections() {
    return settings.connections();
  }

  /**
   * Returns how long a call may use its connection, plus a second for every 4 MiB that it moves; 10
   * seconds by default. It may wait half as long for a connection, or for a row lock. A read gets
   * the time for up to 8 MiB before it knows its size.
   */
  public Duration timeout() {
    return settings.timeout();
  }

  /**
   * Returns how far the change feed may fall behind before this server disconnects its watchers; 10
   * seconds by default. After three times as long, the other servers stop keeping their commits for
   * this one, and it disconnects every client that has a principal. A server that has had no
   * connection for that long stops asking the database anything.
   */
  public Duration feedTimeout() {
    return settings.feedTimeout();
  }

  /** Returns these settings with another number of {@link #connections()}. */
  public PostgresOptions withConnections(int connections) {
    return new PostgresOptions(connections, timeout(), feedTimeout(), upgrades);
  }

  /** Returns these settings with another {@link #timeout()}, from half a second to a day. */
  public PostgresOptions withTimeout(Duration timeout) {
    return new PostgresOptions(connections(), timeout, feedTimeout(), upgrades);
  }

  /** Returns these settings with another {@link #feedTimeout()}, from half a second to a day. */
  public PostgresOptions withFeedTimeout(Duration feedTimeout) {
    return new PostgresOptions(connections(), timeout(), feedTimeout, upgrades);
  }

  /**
   * Returns settings with which opening refuses the tables of an earlier release instead of
   * migrating them. Use it in a tool, because a migration stops that release's running servers.
   */
  public PostgresOptions withoutUpgrade() {
    return new PostgresOptions(connections(), timeout(), feedTimeout(), false);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PostgresOptions that
        && settings.equals(that.settings)
        && upgrades == that.upgrades;
  }

  @Override
  public int hashCode() {
    return Objects.hash(settings, upgrades);
  }

  @Override
  public String toString() {
    return "PostgresOptions[connections=%s, timeout=%s, feedTimeout=%s, upgrades=%s]"
        .formatted(connections(), timeout(), feedTimeout(), upgrades);
  }

  private static void checkRange(String name, Duration value) {
    if (value.compareTo(SHORTEST) < 0 || value.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(name + " must be from 500 ms to a day: " + value);
    }
  }
}
