package io.github.ulda4j.postgres.internal.connection;

import java.time.Duration;

/** The values of the public options, and the times that follow from them. */
public record Settings(int connections, Duration timeout, Duration feedTimeout) {
  /** Returns how long a call may wait for a connection or for a lock. */
  public Duration waitTimeout() {
    return timeout.dividedBy(2);
  }

  /** Returns the same time as a value of {@code lock_timeout}. */
  public String lockTimeout() {
    return Long.toString(waitTimeout().toMillis());
  }

  /** Returns how often a lease is renewed, the log is swept and the replica is probed. */
  public Duration upkeepInterval() {
    return feedTimeout.dividedBy(10);
  }

  /** Returns how long the log is kept for a server that is silent or behind. */
  public Duration patience() {
    return feedTimeout.multipliedBy(3);
  }
}
