package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.CommandParser;
import io.github.ulda4j.internal.session.Peer;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.jetty.internal.codec.Packet;
import io.github.ulda4j.jetty.internal.codec.PacketAssembler;
import io.github.ulda4j.jetty.internal.codec.PacketEncoder;
import io.github.ulda4j.jetty.internal.codec.Violation;
import io.github.ulda4j.jetty.internal.engine.EngineSession;
import io.github.ulda4j.jetty.internal.transport.AdmissionRule.Verdict;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One client. Frames come in through its {@link PacketAssembler} and go to the router as commands;
 * replies go out through its {@link Sender}; and the libraries get what is left: CONNECT and the
 * heartbeat.
 */
public final class Connection implements Peer, PacketAssembler.Listener, EngineSession.Listener {
  private enum State {
    AWAITING_CONNECT,
    ADMITTING,
    CONNECTED
  }

  /** No budget counts the refusals of namespaces, so a client may leave only so much untaken. */
  private static final int MAX_REFUSAL_BYTES = 4096;

  private final Services services;
  private final ClientLibrary library;
  private final Session session;
  private final PacketAssembler assembler;
  private final Sender sender;
  private final EngineSession engine;
  private final @Nullable InetAddress address;
  private final long openedAt;
  private final AtomicBoolean awaitingPong = new AtomicBoolean();
  private volatile Transport transport;
  private volatile State state = State.AWAITING_CONNECT;
  private volatile @Nullable String sid;
  private volatile boolean heardFrom;
  private volatile @Nullable CloseReason ownCause;
  private long lastProgress;
  private volatile @Nullable ConnectionAdmitter admitter;

  Connection(
      Services services,
      Session session,
      ClientLibrary library,
      ConnectionAdmitter admitter,
      Function<Connection, Transport> transport) {
    this.services = services;
    this.session = session;
    this.library = library;
    this.admitter = admitter;
    this.address = admitter.address();
    this.assembler =
        new PacketAssembler(this, session.assembly(), services.settings().limit(Limit.FRAME_BYTES));
    this.sender = new Sender(this, session.outbox());
    this.engine = new EngineSession(services.engine(), this);
    this.openedAt = services.environment().nanoTime();
    this.transport = transport.apply(this);
  }

  /**
   * Takes a piece of a frame from the transport.
   *
   * @return false if the transport must stop reading until it is resumed
   */
  boolean receive(ByteBuffer piece, boolean text, boolean last) {
    noteSignOfLife();
    try {
      // A connection that is closing is still read, so that its last replies are not lost to a
      // reset.
      return session.isClosing() || (assembler.accept(piece, text, last) && session.mayReadOn());
    } catch (Violation violation) {
      close(violation);
    } catch (Throwable failure) {
      fail(failure);
    }
    return false;
  }

  /** Returns a claim on the budget for headers, whose eviction closes this connection. */
  HeaderClaims.Claim newHeaderClaim() {
    return services.headers().new Claim(address, () -> session.close(CloseReason.HEADERS_EVICTED));
  }

  /** A polling body has been read to its end. */
  void onBodyEnd() {
    if (assembler.holdsOnlyHeader()) {
      session.assembly().awaitRequest();
    }
  }

  @Override
  public boolean onPacket(Packet packet, List<byte[]> attachments) throws Violation {
    if (packet instanceof Packet.Connect connect) {
      if (!connect.namespace().equals("/")) {
        refuseNamespace(connect.namespace());
        return true;
      }
      Violation.unless(state == State.AWAITING_CONNECT, "a second CONNECT");
      admit(connect);
      return false;
    }
    Violation.unless(state == State.CONNECTED, "a packet before CONNECT");
    if (!(packet instanceof Packet.Event event)) {
      session.closeAfterOutput(CloseReason.CLIENT_CLOSED);
      return true;
    }
    if (event.ackId() == Packet.Event.NO_ACK) {
      return true;
    }
    Command command =
        CommandParser.parse(
            event.data(), attachments, services.settings().limit(Limit.WITNESS_BYTES));
    if (session.login().mayTakeCommand()) {
      return services.router().submit(session, event.ackId(), command);
    }
    submitOnceChecked(event, attachments, command);
    return false;
  }

  /** While the login is checked, the command is charged like a half-received packet. */
  private void submitOnceChecked(Packet.Event event, List<byte[]> attachments, Command command) {
    long bytes = attachments.stream().mapToLong(each -> HeapCost.footprint(each.length)).sum();
    session.assembly().charge(event.footprint() + bytes);
    session
        .login()
        .whenChecked(
            () -> {
              session.assembly().finish();
              if (services.router().submit(session, event.ackId(), command)) {
                resume();
              }
            });
  }

  @Override
  public boolean onControl(char type) throws Violation {
    switch (type) {
      case '1' -> {
        ownCause = CloseReason.CLIENT_CLOSED;
        session.close(CloseReason.CLIENT_CLOSED);
      }
      case '3' -> {
        sender.onPong();
        countPingAsAnswered();
      }
      default -> Violation.unless(type == '6', "an Engine.IO packet that a client does not send");
    }
    return true;
  }

  /** The transport stays, because the client may share it with a socket of the root namespace. */
  private void refuseNamespace(String namespace) throws Violation {
    String refusal = PacketEncoder.connectError(namespace, "Invalid namespace");
    Violation.unless(
        sender.controlBytes() + refusal.length() <= MAX_REFUSAL_BYTES,
        "too many CONNECTs to other namespaces");
    services
        .log()
        .about(session.id())
        .info("Refused a namespace other than the root: a path in a client's URL names one");
    sender.sendControl(refusal);
  }

  /** Input stays paused until the client has its answer, so that nothing can overtake it. */
  private void admit(Packet.Connect connect) {
    state = State.ADMITTING;
    Object flag = connect.auth().get("uldaTransfer");
    // The Java client's auth object holds only strings.
    boolean acceptsParts =
        "1".equals(flag) || (flag instanceof Number version && version.doubleValue() == 1);
    ConnectionAdmitter asked = requireNonNull(admitter);
    asked.decide(
        connect,
        session,
        verdict -> {
          admitter = null;
          String refusal = verdict.refusal();
          if (refusal != null) {
            // Stock clients reconnect after a closed transport, but never after a CONNECT_ERROR.
            if (!verdict.temporary()) {
              sender.sendControl(PacketEncoder.connectError(connect.namespace(), refusal));
            }
            session.closeAfterOutput(
                CloseReason.REFUSED,
                verdict.temporary()
                    ? "its login cannot be checked for now"
                    : "the ConnectionPolicy refused it, or its owner is not valid");
            resume();
            return;
          }
          try {
            enter(asked, verdict, acceptsParts);
          } catch (Throwable failure) {
            // The host's principal may throw when it is asked for its name.
            fail(failure);
          }
        });
    if (session.isClosed()) {
      asked.cancel();
    }
  }

  private void enter(ConnectionAdmitter asked, Verdict verdict, boolean acceptsParts) {
    asked.follow(session.login(), verdict);
    session.admit(verdict.principal(), verdict.owner(), acceptsParts);
    if (asked.isRevoked(session)) {
      session.close(CloseReason.REVOKED, "it was disconnected while it logged in");
    } else if (session.login().hasExpired()) {
      session.close(CloseReason.EXPIRED);
    } else {
      session.whenWithinLimit(engine::connect);
    }
  }

  @Override
  public void onOpen(String sid, String openPacket) {
    this.sid = sid;
    transport.opened(sid);
    sender.sendControl(openPacket);
  }

  @Override
  public void onOutput(String packet) {
    if (packet.equals("2")) {
      awaitingPong.set(true);
      sender.sendPing();
    } else {
      state = State.CONNECTED;
      sender.sendControl(packet);
      resume();
    }
  }

  @Override
  public void onClose(CloseReason reason) {
    if (sid != null) {
      services.pollingSessions().remove(sid);
    }
    session.close(reason);
  }

  @Override
  public void flush() {
    sender.iterate();
  }

  @Override
  public void resume() {
    transport.resume();
  }

  @Override
  public boolean isOutputBlocked() {
    return transport.isOutputBlocked();
  }

  @Override
  public void abort() {
    ConnectionAdmitter waiting = admitter;
    if (waiting != null) {
      waiting.cancel();
    }
    engine.close();
    transport.abort();
  }

  void noteSignOfLife() {
    if (!heardFrom) {
      heardFrom = true;
    }
  }

  /** Only the first answer counts, or the next ping would come late. */
  void countPingAsAnswered() {
    if (awaitingPong.compareAndSet(true, false)) {
      engine.pong();
    }
  }

  /**
   * Whether, since the last call, the client has shown life or has been kept from showing it. Its
   * pong may be stuck behind its own upload or our pause, and our ping behind a large notification.
   */
  boolean takeSignOfLife() {
    long progress = transport.progress();
    // The count starts again with an upgrade.
    long accepted = progress - lastProgress;
    lastProgress = progress;
    boolean takingBacklog = accepted > 0 && !session.outbox().isEmpty();
    if (takingBacklog) {
      session.outbox().accepted(accepted);
    }
    boolean alive = takingBacklog || heardFrom || session.isPaused() || state == State.ADMITTING;
    heardFrom = false;
    return alive;
  }

  /** Whether it has been waiting for an admitted CONNECT since before that time. */
  boolean unconnectedSince(long time) {
    return state != State.CONNECTED && openedAt - time < 0;
  }

  /** Continues on the WebSocket that an upgrade has proved. */
  void switchTo(WebSocketTransport socket) {
    transport = socket;
    engine.completeUpgrade();
    if (session.isClosed()) {
      socket.abort();
    }
    flush();
  }

  void close(Violation violation) {
    ownCause = violation.reason();
    session.close(violation.reason(), violation.getMessage());
  }

  void fail(Throwable failure) {
    session.diagnostics().failed("The server", failure);
    session.close(CloseReason.INTERNAL_ERROR);
  }

  /** Returns why it is closed, if that is the client's goodbye or its breach of the framing. */
  @Nullable CloseReason ownCause() {
    return ownCause;
  }

  ClientLibrary library() {
    return library;
  }

  Services services() {
    return services;
  }

  Session session() {
    return session;
  }

  EngineSession engine() {
    return engine;
  }

  Transport transport() {
    return transport;
  }
}
