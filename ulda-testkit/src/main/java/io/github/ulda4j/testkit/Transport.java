package io.github.ulda4j.testkit;

/** How a client reaches the server. */
public enum Transport {
  /** WebSocket from the start. */
  WEBSOCKET,
  /**
   * HTTP polling throughout. The client library puts everything that waits into one request, so
   * keep what you pipeline within the server's limit for that.
   */
  POLLING,
  /** Polling at first, then WebSocket. Commands can be sent while that changes. */
  UPGRADE
}
