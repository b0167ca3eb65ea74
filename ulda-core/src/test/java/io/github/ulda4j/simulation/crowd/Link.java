package io.github.ulda4j.simulation.crowd;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Outbox;
import io.github.ulda4j.internal.session.Peer;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.simulation.crowd.Crowd.Sight;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One connection. It sends as fast as the server reads, and its writes arrive piece by piece. */
final class Link implements Peer {
  private static final int PIECE_BYTES = 2000;

  private record Sent(Command command, long at) {}

  private final Crowd crowd;
  private final Timeline timeline;
  private final Party party;
  private final NavigableMap<Long, Sent> unanswered = new TreeMap<>();
  private Session session;
  private int commandsLeft;
  private long nextAck;

  /** Pauses less resumptions. A resumption can overtake the pause that it ends. */
  private int pauses;

  private int payloadBytes;
  private int receivedBytes;
  private boolean connected;
  private boolean awake;
  private boolean leaving;

  Link(Crowd crowd, Party party) {
    this.crowd = crowd;
    this.timeline = crowd.timeline;
    this.party = party;
    commandsLeft = timeline.between(1, party.modest ? 3 : 6);
  }

  void open() {
    session = crowd.router.open(party.address, opened -> this).orElse(null);
    if (session == null) {
      crowd.check(!party.modest, "a modest client was locked out");
      crowd.note(Sight.CONNECTION_REFUSED);
      return;
    }
    session.admit(party.principal == null ? null : () -> party.principal, null, true);
    session.whenWithinLimit(this::connect);
    if (!connected) {
      crowd.check(party.principal != null && !party.modest, "a connection waited for no reason");
      crowd.note(Sight.CONNECTION_WAITED);
    }
    if (!party.modest && timeline.oneIn(10)) {
      timeline.within(300, this::leave);
    }
  }

  private void connect() {
    connected = true;
    crowd.check(
        ++party.connected <= crowd.limit(Limit.PRINCIPAL_CONNECTIONS) || party.principal == null,
        "a principal has too many connections");
    wake();
  }

  void leave() {
    if (session != null) {
      leaving = true;
      session.close(CloseReason.CLIENT_CLOSED);
    }
  }

  /** Whether it has nothing left to send or to wait for, or has never been let in. */
  boolean isDone() {
    return !connected || (commandsLeft == 0 && unanswered.isEmpty() && pauses == 0);
  }

  private void wake() {
    if (!awake) {
      awake = true;
      timeline.within(2, this::proceed);
    }
  }

  private void proceed() {
    awake = false;
    if (!connected || pauses > 0 || commandsLeft == 0 || (party.modest && !unanswered.isEmpty())) {
      return;
    }
    if (payloadBytes == 0 && (crowd.hasHugePackets || timeline.oneIn(3))) {
      payloadBytes = party.modest ? 1 : crowd.payloadSize();
    }
    if (payloadBytes - receivedBytes > PIECE_BYTES) {
      receivePiece();
    } else {
      submit(payloadBytes == 0 ? new Command.Read(crowd.recordsFor(party)) : finishCreate());
    }
    wake();
  }

  private void receivePiece() {
    receivedBytes += PIECE_BYTES;
    session.assembly().charge(PIECE_BYTES);
    if (!session.mayReadOn()) {
      pauses++;
      crowd.note(Sight.PACKET_WAITED);
    }
  }

  private Command finishCreate() {
    Entry entry = new Entry(Entry.NEW, new byte[1], new byte[payloadBytes]);
    payloadBytes = 0;
    receivedBytes = 0;
    session.assembly().finish();
    return new Command.Write(Action.CREATE, List.of(entry));
  }

  private void submit(Command command) {
    commandsLeft--;
    checkRate();
    unanswered.put(nextAck, new Sent(command, timeline.nanoTime()));
    boolean othersWait = crowd.isHoldingCommands();
    if (!crowd.router.submit(session, nextAck++, command)) {
      pauses++;
    }
    if (isHeld()) {
      crowd.check(!party.modest, "a modest client was held back");
      crowd.note(Sight.COMMAND_HELD);
    } else if (party.modest && othersWait) {
      crowd.note(Sight.MODEST_CLIENT_WENT_AHEAD);
    }
  }

  /** Between two packets, only a command that is held back has bytes in the assembly. */
  boolean isHeld() {
    return connected && receivedBytes == 0 && !session.assembly().isEmpty();
  }

  /** A second's worth is free, and each connection learns only after a command that it is early. */
  private void checkRate() {
    double seconds = 1 + timeline.nanoTime() / (double) SECONDS.toNanos(1);
    double allowed = seconds * crowd.limit(Limit.PRINCIPAL_COMMAND_RATE);
    if (party.principal != null && ++party.commands > allowed) {
      crowd.note(Sight.RATE_REACHED);
      crowd.check(party.commands <= allowed + crowd.linksOf(party), "a principal is too fast");
    }
  }

  @Override
  public void flush() {
    Outbox outbox = session.outbox();
    for (Message message = outbox.take(); message != null; message = outbox.take()) {
      answered((Message.Ack) message.content());
      timeline.within(crowd.writeMillis, () -> outbox.written(1));
    }
    wake();
  }

  private void answered(Message.Ack ack) {
    Sent sent = unanswered.remove(ack.id());
    crowd.check(sent != null, "a command was answered twice");
    if (ack.reply() instanceof Reply.Refused refused) {
      checkRefusal(refused.code(), timeline.nanoTime() - sent.at);
    } else if (sent.command instanceof Command.Write) {
      crowd.check(
          unanswered.headMap(ack.id()).values().stream()
              .noneMatch(earlier -> earlier.command instanceof Command.Write),
          "a create overtook another");
    }
  }

  private void checkRefusal(ErrorCode code, long waited) {
    crowd.check(!party.modest, "a modest client got " + code);
    if (waited >= crowd.settings.nanos(Timeout.OVERLOAD_WAIT)) {
      crowd.note(Sight.WAITED_TOO_LONG);
    } else {
      crowd.check(
          code == ErrorCode.TOO_LARGE && crowd.hasFewSubscriptions, "a command got " + code);
      crowd.note(Sight.SUBSCRIPTION_REFUSED);
    }
  }

  @Override
  public void resume() {
    pauses--;
    wake();
  }

  @Override
  public void abort() {
    crowd.check(leaving || !party.modest, "a modest client was closed");
    party.connected -= connected ? 1 : 0;
    connected = false;
  }

  boolean belongsTo(Party some) {
    return party.equals(some);
  }
}
