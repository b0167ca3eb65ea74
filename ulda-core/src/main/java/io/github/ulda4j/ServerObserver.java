package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Receives a server's events, for metrics. Methods are called from many threads, network threads
 * among them, and must not block. An exception is logged and harms nothing. No argument holds
 * anything that a client chose.
 */
public interface ServerObserver {
  /**
   * Reports a finished command.
   *
   * @param command {@code hello}, {@code create}, {@code read}, {@code update}, {@code delete},
   *     {@code session.close}, {@code transfer} or {@code malformed}
   * @param outcome {@code ok}, {@code unknown} or an {@linkplain ErrorCode#wireName() error code}
   * @param nanos the time from its arrival until its reply was queued
   */
  default void commandFinished(String command, String outcome, long nanos) {}

  /**
   * Reports why a command was refused, or an HTTP request that belongs to no connection.
   *
   * @param limit the limit, if the reason is {@code LIMIT} or {@code OVERLOAD}
   */
  default void refused(RefusalReason reason, @Nullable Limit limit) {}

  /**
   * Reports a finished storage call.
   *
   * @param call {@code read}, {@code witnesses}, {@code usage}, {@code create}, {@code apply} or
   *     {@code expire}
   * @param commands how many commands shared it
   * @param nanos how long it took
   */
  default void storageCalled(String call, int commands, long nanos) {}

  /** Reports the end of a connection. */
  default void connectionClosed(CloseReason reason) {}

  /**
   * Reports how many entries each of the journal's consumers has not had. A server that was given a
   * consumer does so every two seconds, for all that the storage has.
   */
  default void journalMeasured(Map<String, Long> lags) {}

  /** Returns an observer that tells this one and then {@code next}, even if this one throws. */
  default ServerObserver and(ServerObserver next) {
    return new BothObservers(this, requireNonNull(next, "next"));
  }
}
