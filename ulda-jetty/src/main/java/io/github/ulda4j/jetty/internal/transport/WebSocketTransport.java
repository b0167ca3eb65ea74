package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import io.github.ulda4j.jetty.internal.codec.Violation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.core.CloseStatus;
import org.eclipse.jetty.websocket.core.Configuration;
import org.eclipse.jetty.websocket.core.CoreSession;
import org.eclipse.jetty.websocket.core.Frame;
import org.eclipse.jetty.websocket.core.FrameHandler;
import org.eclipse.jetty.websocket.core.OpCode;
import org.eclipse.jetty.websocket.core.WebSocketCoreSession;
import org.eclipse.jetty.websocket.core.exception.CloseException;
import org.jspecify.annotations.Nullable;

/** A WebSocket. It reads one frame on demand, so a pause is simply not asking for the next. */
final class WebSocketTransport implements Transport, FrameHandler {
  private static final int BUFFER_BYTES = 32 * 1024;
  private static final int FRAGMENT_BYTES = 64 * 1024;

  /**
   * The heartbeat finds a client that has gone. Zero would say so too, but early Jetty 12.0 then
   * ends an HTTP/2 stream at the connector's deadline, however busy it is.
   */
  private static final Duration NEVER_IDLE = Duration.ofDays(365);

  private final Connection connection;
  private volatile @Nullable Upgrade upgrade;
  private volatile @Nullable CoreSession socket;
  private volatile boolean aborted;
  private boolean inText;

  WebSocketTransport(Connection connection) {
    this(connection, null);
  }

  /** Until the upgrade completes, this socket's input and its end are the upgrade's business. */
  WebSocketTransport(Connection connection, @Nullable Upgrade upgrade) {
    this.connection = connection;
    this.upgrade = upgrade;
  }

  /** Jetty hands over bytes as they arrive, allocating nothing for a length that a frame claims. */
  static void configure(Configuration socket) {
    socket.setAutoFragment(true);
    socket.setMaxFrameSize(FRAGMENT_BYTES);
    socket.setInputBufferSize(BUFFER_BYTES);
    socket.setOutputBufferSize(BUFFER_BYTES);
    socket.setIdleTimeout(NEVER_IDLE);
  }

  @Override
  public void onOpen(CoreSession opened, Callback callback) {
    callback.succeeded();
    socket = opened;
    if (aborted) {
      abort();
    } else {
      connection.flush();
      opened.demand();
    }
  }

  @Override
  public void onFrame(Frame frame, Callback callback) {
    ByteBuffer payload = frame.hasPayload() ? frame.getPayload() : BufferUtil.EMPTY_BUFFER;
    byte type = frame.getOpCode();
    boolean readOn = type == OpCode.PONG;
    if (type == OpCode.PING) {
      // The next frame is read only after the pong has left, so that pongs cannot pile up.
      socket()
          .sendFrame(
              new Frame(OpCode.PONG, BufferUtil.copy(payload)),
              Callback.from(this::resume, failure -> abort()),
              false);
    } else if (frame.isDataFrame()) {
      inText = type == OpCode.CONTINUATION ? inText : type == OpCode.TEXT;
      Upgrade pending = upgrade;
      readOn =
          pending == null
              ? connection.receive(payload, inText, frame.isFin())
              : pending.receive(payload, inText, frame.isFin());
    }
    callback.succeeded();
    if (readOn) {
      resume();
    }
  }

  @Override
  public void onError(Throwable cause, Callback callback) {
    if (cause instanceof CloseException && upgrade == null) {
      connection.close(new Violation("a malformed WebSocket frame"));
    }
    callback.succeeded();
  }

  @Override
  public void onClosed(CloseStatus status, Callback callback) {
    Upgrade pending = upgrade;
    if (pending == null) {
      connection.session().close(CloseReason.CLIENT_CLOSED);
    } else {
      pending.abandon();
    }
    callback.succeeded();
  }

  void upgraded() {
    upgrade = null;
  }

  @Override
  public boolean claim() {
    return socket != null;
  }

  /** Every frame but the last is batched, so that a packet leaves in one system call. */
  @Override
  public void write(List<EngineFrame> frames, Callback callback) {
    for (int i = 0; i < frames.size(); i++) {
      EngineFrame frame = frames.get(i);
      boolean last = i == frames.size() - 1;
      socket()
          .sendFrame(
              new Frame(frame.text() ? OpCode.TEXT : OpCode.BINARY, frame.buffer()),
              last ? callback : Callback.NOOP,
              !last);
    }
  }

  @Override
  public long progress() {
    return socket instanceof WebSocketCoreSession open ? open.getConnection().getBytesOut() : 0;
  }

  /** The output ends too, for clients that do not answer a Close frame. */
  @Override
  public void finish() {
    EndPoint endPoint = ((WebSocketCoreSession) socket()).getConnection().getEndPoint();
    sendClose(socket(), Callback.from(endPoint::shutdownOutput));
  }

  @Override
  public void resume() {
    if (!aborted) {
      socket().demand();
    }
  }

  @Override
  public void abort() {
    aborted = true;
    CoreSession open = socket;
    if (open != null) {
      // The frame leaves only if the socket takes it at once.
      sendClose(open, Callback.NOOP);
      open.abort();
    }
  }

  private void sendClose(CoreSession open, Callback sent) {
    if (connection.library() == ClientLibrary.JAVA || !open.isOutputOpen()) {
      sent.succeeded();
    } else {
      open.close(closeStatus(), null, sent);
    }
  }

  private int closeStatus() {
    CloseReason cause = connection.ownCause();
    if (cause == CloseReason.FRAME_TOO_LARGE) {
      return CloseStatus.MESSAGE_TOO_LARGE;
    }
    return cause == CloseReason.PROTOCOL_VIOLATION ? CloseStatus.PROTOCOL : CloseStatus.NORMAL;
  }

  private CoreSession socket() {
    return requireNonNull(socket);
  }
}
