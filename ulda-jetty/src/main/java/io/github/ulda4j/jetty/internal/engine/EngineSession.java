package io.github.ulda4j.jetty.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.CloseReason;
import io.socket.engineio.server.EngineIoSocket;
import io.socket.engineio.server.EngineIoWebSocket;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection as the libraries know it. They talk to stand-ins for its transports, so that they
 * never wait for a client, and see only the control packets that this class feeds them. Any thread
 * may call it; the work is done, and the listener called, on the engine's thread.
 */
public final class EngineSession {
  private static final String PROBE_REPLY = "3probe";

  /** What the libraries have to say. */
  public interface Listener {
    void onOpen(String sid, String openPacket);

    /** A ping, or the answer to a CONNECT. */
    void onOutput(String packet);

    void onClose(CloseReason reason);
  }

  private final Engine engine;
  private final Listener listener;
  private final List<Future<?>> timers = new ArrayList<>(3);
  private @Nullable String sid;

  /** The transport in use, or null while it is polling. */
  private @Nullable StandIn webSocket;

  private @Nullable StandIn candidate;
  private boolean closed;

  public EngineSession(Engine engine, Listener listener) {
    this.engine = engine;
    this.listener = listener;
  }

  public void openPolling() {
    submit(() -> MemoryExchange.get(engine.server, null));
  }

  public void openWebSocket() {
    submit(
        () -> {
          webSocket = new StandIn(Map.of("EIO", "4"), packet -> {});
          engine.server.handleWebSocket(webSocket);
        });
  }

  public void pong() {
    submit(() -> feed("3"));
  }

  /** The auth object stays behind: the library would parse it leniently and keep it. */
  public void connect() {
    submit(() -> feed("40"));
  }

  /** A WebSocket wants to take over. If it may, {@code reply} gets the answer to its probe. */
  public void probe(Consumer<String> reply) {
    submit(
        () -> {
          candidate = new StandIn(Map.of("EIO", "4", "sid", requireNonNull(sid)), reply);
          engine.server.handleWebSocket(candidate);
          candidate.emit("message", "2probe");
        });
  }

  public void completeUpgrade() {
    submit(
        () -> {
          webSocket = requireNonNull(candidate);
          feed("5");
        });
  }

  public void abandonUpgrade() {
    submit(
        () -> {
          if (candidate != null) {
            candidate.emit("close");
            candidate = null;
          }
        });
  }

  /**
   * A polling socket that the server closes would linger, so the library is told that the client
   * left.
   */
  public void close() {
    submit(
        () -> {
          if (webSocket != null) {
            webSocket.emit("close");
          } else if (sid != null) {
            feed("1");
          }
          closed = true;
        });
  }

  void opened(EngineIoSocket socket) {
    sid = socket.getId();
    socket.on(
        "close",
        args ->
            closed(
                "ping timeout".equals(args[0])
                    ? CloseReason.PING_TIMEOUT
                    : CloseReason.CLIENT_CLOSED));
    listener.onOpen(sid, engine.openPacket(sid, webSocket == null));
  }

  void own(Future<?> timer) {
    timers.removeIf(Future::isDone);
    timers.add(timer);
  }

  /** A polling session's packets stay in the library until it is polled. */
  void collectOutput() throws IOException {
    if (webSocket == null && sid != null && !closed) {
      MemoryExchange.get(engine.server, sid).forEach(this::output);
    }
  }

  void failed() {
    listener.onClose(CloseReason.INTERNAL_ERROR);
  }

  private void closed(CloseReason reason) {
    closed = true;
    timers.forEach(timer -> timer.cancel(false));
    listener.onClose(reason);
  }

  private void submit(Engine.Task task) {
    engine.submit(
        this,
        () -> {
          if (!closed) {
            task.run();
          }
        });
  }

  private void feed(String packet) throws IOException {
    if (webSocket == null) {
      MemoryExchange.post(engine.server, requireNonNull(sid), packet);
    } else {
      webSocket.emit("message", packet);
    }
  }

  /** OPEN is replaced by our own, and the transports send their own NOOP and CLOSE. */
  private void output(String packet) {
    if (packet.startsWith("2") || packet.startsWith("4")) {
      listener.onOutput(packet);
    }
  }

  private final class StandIn extends EngineIoWebSocket {
    private final Map<String, String> query;
    private final Consumer<String> probeReply;

    StandIn(Map<String, String> query, Consumer<String> probeReply) {
      this.query = query;
      this.probeReply = probeReply;
    }

    @Override
    public Map<String, String> getQuery() {
      return query;
    }

    @Override
    public Map<String, List<String>> getConnectionHeaders() {
      return Map.of();
    }

    @Override
    public void write(String packet) {
      if (packet.equals(PROBE_REPLY)) {
        probeReply.accept(packet);
      } else {
        output(packet);
      }
    }

    @Override
    public void write(byte[] attachment) {
      throw new UnsupportedOperationException("the libraries carry no events");
    }

    @Override
    public void close() {
      // The real socket is closed by its Connection, which hears of the session's end.
    }
  }
}
