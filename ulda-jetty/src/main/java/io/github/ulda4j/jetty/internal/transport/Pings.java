package io.github.ulda4j.jetty.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Decides where the pings go in a connection's output.
 *
 * <p>A JavaScript client gives up when no ping has reached it for a while, whatever else has. A
 * ping cannot overtake the megabytes that the kernel or a proxy has taken already, so besides the
 * heartbeat's own pings there is one in every span of output. Their pongs then show how far the
 * client has read. A ping always ends a write, because a polling client sees it no sooner.
 *
 * <p>Only the {@link Sender} lays out the output. Any thread may request or answer a ping.
 */
final class Pings {
  /** The most output between two pings: the largest frame, with room for its packet's header. */
  private static final int SPAN_BYTES = ProtocolLimits.MAX_ATTACHMENT + ProtocolLimits.MAX_HEADER;

  /** These cover more than proxies buffer, and a client that never answers is owed no more. */
  private static final int MAX_UNANSWERED = 64;

  /** For each ping that is on its way, the bytes between it and the one before. */
  @GuardedBy("this")
  private final Queue<Integer> unanswered = new ArrayDeque<>(1);

  private volatile boolean requested;
  private int bytesSincePing;
  private boolean spanFull;

  void request() {
    requested = true;
  }

  /** Counts a frame, unless a ping must go before it. */
  boolean admit(int frameBytes) {
    spanFull = bytesSincePing > 0 && bytesSincePing + frameBytes > SPAN_BYTES;
    if (!spanFull) {
      bytesSincePing += frameBytes;
    }
    return !spanFull;
  }

  /**
   * A ping goes early if a write ends late in its span, since it then needs no write of its own.
   */
  boolean isDue() {
    return requested || spanFull || bytesSincePing > SPAN_BYTES / 2;
  }

  synchronized void sent() {
    if (unanswered.size() == MAX_UNANSWERED) {
      unanswered.remove();
    }
    unanswered.add(bytesSincePing);
    requested = false;
    spanFull = false;
    bytesSincePing = 0;
  }

  /** Returns how many more bytes a pong proves that the client has read. */
  synchronized int answered() {
    return unanswered.isEmpty() ? 0 : unanswered.remove();
  }
}
