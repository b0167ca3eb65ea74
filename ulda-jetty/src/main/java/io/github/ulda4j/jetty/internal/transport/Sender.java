package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Outbox;
import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import io.github.ulda4j.jetty.internal.codec.PacketEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.eclipse.jetty.util.IteratingCallback;

/**
 * The one drainer of a connection's output, so that the frames of two packets never mix. It keeps
 * one write in flight and puts everything that has gathered meanwhile into the next. Control
 * packets go first, so that a ping does not wait for the rest of a large notification.
 */
final class Sender extends IteratingCallback {
  private static final int BATCH_BYTES = 1 << 20;
  private static final int BATCH_FRAMES = 1024;
  private static final EngineFrame[] NONE = {};

  private final Connection connection;
  private final Outbox outbox;
  private final Queue<EngineFrame> control = new ConcurrentLinkedQueue<>();

  /** The message that is being sent, and its next frame. */
  private EngineFrame[] message = NONE;

  private int next;
  private int messagesInWrite;
  private boolean writing;
  private boolean finished;

  Sender(Connection connection, Outbox outbox) {
    this.connection = connection;
    this.outbox = outbox;
  }

  void sendControl(String packet) {
    control.add(EngineFrame.text(packet));
    iterate();
  }

  @Override
  protected Action process() {
    if (writing) {
      writing = false;
      outbox.written(messagesInWrite);
    }
    boolean closing = connection.session().isClosing();
    boolean hasOutput = next < message.length || outbox.hasWaiting() || !control.isEmpty();
    Transport transport = connection.transport();
    if (finished || !(hasOutput || closing) || !transport.claim()) {
      return Action.IDLE;
    }
    List<EngineFrame> frames = gather();
    if (frames.isEmpty()) {
      finished = true;
      transport.finish();
      return Action.IDLE;
    }
    writing = true;
    transport.write(frames, this);
    return Action.SCHEDULED;
  }

  private List<EngineFrame> gather() {
    List<EngineFrame> frames = new ArrayList<>();
    for (EngineFrame frame = control.poll(); frame != null; frame = control.poll()) {
      frames.add(frame);
    }
    messagesInWrite = 0;
    for (long bytes = 0; bytes < BATCH_BYTES && frames.size() < BATCH_FRAMES; ) {
      if (next == message.length) {
        Message taken = outbox.take();
        if (taken == null) {
          break;
        }
        message = taken.encoded(EngineFrame[].class, PacketEncoder::encode);
      }
      bytes += message[next].length();
      frames.add(message[next++]);
      if (next == message.length) {
        messagesInWrite++;
        message = NONE;
        next = 0;
      }
    }
    return frames;
  }

  @Override
  protected void onCompleteFailure(Throwable cause) {
    if (cause instanceof Error) {
      connection.fail(cause);
    } else {
      connection.session().close(CloseReason.CLIENT_CLOSED);
    }
  }

  @Override
  public InvocationType getInvocationType() {
    return InvocationType.NON_BLOCKING;
  }
}
