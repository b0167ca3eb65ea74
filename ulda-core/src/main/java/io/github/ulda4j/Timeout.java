package io.github.ulda4j;

import java.time.Duration;

/** Every wait that a server bounds. */
public enum Timeout {
  /** From the handshake to an admitted Socket.IO CONNECT. Default: 20 seconds. */
  CONNECT(20),
  /** From the first to the last byte of a packet, and of an upgrade. Default: 60 seconds. */
  ASSEMBLY(60),
  /** How long a client may accept none of the output that waits for it. Default: 60 seconds. */
  OUTPUT_STALL(60),
  /** Between a pong and the next ping. Default: 25 seconds. */
  PING_INTERVAL(25),
  /** From a ping to its pong. Default: 20 seconds. */
  PING_TIMEOUT(20),
  /** How long a command may wait for memory to read into. Default: 5 seconds. */
  READ_WAIT(5),
  /** From the beginning of an upload to its commit. Default: 5 minutes. */
  UPLOAD(300),
  /** From the first to the last fragment of a large read. Default: 5 minutes. */
  PIN(300),
  /**
   * How long a command may wait for another server's commit to be reported. Default: 10 seconds.
   */
  FEED_WAIT(10),
  /** How long a graceful stop waits for accepted work and its replies. Default: 20 seconds. */
  SHUTDOWN(20);

  private final Duration defaultValue;

  Timeout(int seconds) {
    this.defaultValue = Duration.ofSeconds(seconds);
  }

  /** Returns the value that applies unless another is set. */
  public Duration defaultValue() {
    return defaultValue;
  }
}
