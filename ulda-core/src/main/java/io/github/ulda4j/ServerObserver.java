package io.github.ulda4j;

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
   * Reports a finished storage call.
   *
   * @param call {@code read}, {@code witnesses}, {@code create} or {@code apply}
   * @param commands how many commands shared it
   * @param nanos how long it took
   */
  default void storageCalled(String call, int commands, long nanos) {}

  /** Reports the end of a connection. */
  default void connectionClosed(CloseReason reason) {}
}
