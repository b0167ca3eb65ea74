package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import java.util.List;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** What carries a connection's frames. Only its {@link Sender} claims, writes and finishes. */
interface Transport {
  int MAX_FRAMES_PER_WRITE = 1024;

  /** Returns whether one {@link #write} or {@link #finish} may follow now. */
  boolean claim();

  void write(List<EngineFrame> frames, Callback callback);

  default int maxFramesPerWrite() {
    return MAX_FRAMES_PER_WRITE;
  }

  /** Returns how many bytes the socket has accepted so far, also in the middle of a write. */
  long progress();

  /** Says goodbye, after the last frame. */
  void finish();

  /** Reads again, after the connection asked for a pause. */
  void resume();

  void abort();

  /** The session has been given its sid. */
  default void opened(String sid) {}

  /** Takes an HTTP request that names the session's sid. */
  default void handle(Exchange exchange) {
    exchange.refuse(Exchange.Problem.BAD_REQUEST);
  }

  /** Prepares for a stop during which no HTTP request will arrive. */
  default void cutOff() {}

  /** Returns the socket for an upgrade, if one may begin. */
  default @Nullable WebSocketTransport beginUpgrade() {
    return null;
  }

  /** Abandons an upgrade that has been unanswered since before that time. */
  default void abandonUpgradeOlderThan(long time) {}

  /** Whether the client has stopped taking output until its upgrade is complete. */
  default boolean isOutputBlocked() {
    return false;
  }
}
