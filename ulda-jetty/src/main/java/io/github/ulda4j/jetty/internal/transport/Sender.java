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
 * packets go before the next message, and {@link Pings} go between any two frames.
 */
final class Sender extends IteratingCallback {
  private static final EngineFrame PING = EngineFrame.text("2");
  private static final EngineFrame[] NONE = {};

  private final Connection connection;
  private final Outbox outbox;
  private final Pings pings = new Pings();
  private final Queue<EngineFrame> control = new ConcurrentLinkedQueue<>();

  /** The message that is being sent, and its next frame. */
  private EngineFrame[] message = NONE;

  private int next;
  private boolean messageIsControl;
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

  /** Returns the bytes of the control packets that still wait. */
  int controlBytes() {
    return control.stream().mapToInt(EngineFrame::length).sum();
  }

  void sendPing() {
    pings.request();
    iterate();
  }

  void onPong() {
    int proved = pings.answered();
    if (proved > 0) {
      outbox.accepted(proved);
    }
  }

  @Override
  protected Action process() {
    if (writing) {
      writing = false;
      outbox.written(messagesInWrite);
    }
    boolean closing = connection.session().isClosing() && !outbox.isHolding();
    boolean hasOutput =
        next < message.length || outbox.hasWaiting() || !control.isEmpty() || pings.isDue();
    Transport transport = connection.transport();
    if (finished || !(hasOutput || closing) || !transport.claim()) {
      return Action.IDLE;
    }
    List<EngineFrame> frames = gather(transport.maxFramesPerWrite());
    if (frames.isEmpty()) {
      finished = true;
      transport.finish();
      return Action.IDLE;
    }
    writing = true;
    transport.write(frames, this);
    return Action.SCHEDULED;
  }

  private List<EngineFrame> gather(int maxFrames) {
    List<EngineFrame> frames = new ArrayList<>();
    messagesInWrite = 0;
    // The last place is kept for a ping.
    while (frames.size() < maxFrames - 1
        && (next < message.length || takeMessage())
        && pings.admit(message[next].length())) {
      frames.add(message[next++]);
      if (next == message.length) {
        messagesInWrite += messageIsControl ? 0 : 1;
        message = NONE;
        next = 0;
      }
    }
    if (pings.isDue()) {
      pings.sent();
      frames.add(PING);
    }
    return frames;
  }

  private boolean takeMessage() {
    EngineFrame packet = control.poll();
    messageIsControl = packet != null;
    if (packet != null) {
      message = new EngineFrame[] {packet};
      return true;
    }
    Message taken = outbox.take();
    if (taken != null) {
      message = taken.encoded(EngineFrame[].class, PacketEncoder::encode);
    }
    return taken != null;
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
