package io.github.ulda4j;

import java.time.Duration;

/** Every wait that a server bounds. */
public enum Timeout {
  /** From the handshake to an admitted Socket.IO CONNECT. Default: 20 seconds. */
  CONNECT(20),
  /**
   * How long a packet may take to end or to grow by 128 KiB, and an upgrade to be answered.
   * Default: 60 seconds.
   */
  ASSEMBLY(60),
  /**
   * How long a client may take to accept the output that waits for it, or 128 KiB of it. Default: 2
   * minutes.
   */
  OUTPUT_STALL(120),
  /** Between a pong and the next ping. Default: 25 seconds. */
  PING_INTERVAL(25),
  /**
   * From a ping to a sign of life. Clients wait this long for a ping that is due, so it must cover
   * the largest frame on the slowest link, which is 78 seconds at 20 kB/s. Default: 95 seconds.
   */
  PING_TIMEOUT(95),
  /** How long a command is held back while a shared budget is full. Default: 60 seconds. */
  OVERLOAD_WAIT(60),
  /**
   * How long a command may wait for memory to read into while no other gets any. Default: 5
   * seconds.
   */
  READ_WAIT(5),
  /**
   * From the beginning of an upload to its commit. Default: 3 hours, or as long as {@link
   * Limit#UPLOAD_BYTES} take at 20 kB/s if that is longer.
   */
  UPLOAD(3 * 3600),
  /**
   * From the first to the last fragment of a large read. Default: 3 hours, or as long as {@link
   * Limit#RECORD_BYTES} take at 20 kB/s if that is longer.
   */
  PIN(3 * 3600),
  /**
   * How far an upload or a large read may fall behind 10 kB/s before it yields its room to a
   * transfer that needs it. Default: 2 minutes.
   */
  TRANSFER_STALL(120),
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
