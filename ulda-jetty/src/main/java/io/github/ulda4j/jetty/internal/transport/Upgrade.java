package io.github.ulda4j.jetty.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import java.nio.ByteBuffer;
import java.util.List;
import org.eclipse.jetty.util.Callback;

/**
 * A WebSocket on its way to replacing a polling transport. It may say two things: {@code 2probe},
 * and then {@code 5}. Anything else ends the attempt and leaves the polling as it was.
 */
final class Upgrade {
  private static final String PROBE = "2probe";
  private static final String COMPLETE = "5";

  final WebSocketTransport socket;
  final long startedAt;
  private final Connection connection;
  private final PollingTransport polling;
  private final StringBuilder frame = new StringBuilder();
  private boolean probed;
  private volatile boolean answered;

  Upgrade(Connection connection, PollingTransport polling) {
    this.connection = connection;
    this.polling = polling;
    this.startedAt = connection.services().environment().nanoTime();
    this.socket = new WebSocketTransport(connection, this);
  }

  /** Returns whether the socket should read on. */
  boolean receive(ByteBuffer piece, boolean text, boolean last) {
    if (!text || frame.length() + piece.remaining() > PROBE.length()) {
      return abandon();
    }
    frame.append(US_ASCII.decode(piece));
    if (!last) {
      return true;
    }
    String packet = frame.toString();
    frame.setLength(0);
    if (packet.equals(PROBE) && !probed) {
      probed = true;
      polling.afterLongPost(() -> connection.engine().probe(this::answer));
      // A client may send 5 without waiting for the answer, so that stays unread until then.
      return false;
    }
    if (packet.equals(COMPLETE) && probed && polling.retire(this)) {
      socket.upgraded();
      connection.switchTo(socket);
      return true;
    }
    return abandon();
  }

  /** Whether the client is now waiting for its polls to end. */
  boolean isAnswered() {
    return answered;
  }

  /** Returns false, for {@link #receive}. */
  boolean abandon() {
    if (polling.endUpgrade(this)) {
      connection.engine().abandonUpgrade();
      socket.abort();
    }
    return false;
  }

  private void answer(String packet) {
    answered = true;
    // The client now stops polling, and completes the upgrade once its POST has been answered.
    connection.session().flow().reconsider();
    socket.write(List.of(EngineFrame.text(packet)), Callback.NOOP);
    polling.releasePoll();
    socket.resume();
  }
}
