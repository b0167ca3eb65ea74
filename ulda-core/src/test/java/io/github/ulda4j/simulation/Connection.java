package io.github.ulda4j.simulation;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Outbox;
import io.github.ulda4j.internal.session.Peer;
import io.github.ulda4j.internal.session.Session;
import java.security.Principal;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * The transport of one session, and its principal. It takes each message as soon as it is queued,
 * so that the model sees the server's order, and reports it written only when the client has read.
 * A message that waits for the policy is shown to the model when it is queued too, and checked
 * again when it leaves.
 */
final class Connection implements Peer, Principal {
  final Server server;
  final View view;
  final Consent consent;
  final Transfers transfers;
  final boolean acceptsParts;

  /** Null in a run without ownership. */
  final String owner;

  private final World world;
  private final int number;
  private final Runnable wakeClient;
  private final Replies replies;
  private final Map<Long, Op> sent = new HashMap<>();
  private final Queue<Message> seenWhileHeld = new ArrayDeque<>();
  private Session session;
  private int unanswered;
  private int unwritten;

  /** Pauses less resumptions. A resumption can overtake the pause that it ends. */
  private int pauses;

  private boolean submitting;
  private boolean writing;
  private boolean ending;
  private boolean gone;

  private Connection(Server server, Runnable wakeClient) {
    this.server = server;
    this.world = server.world;
    this.wakeClient = wakeClient;
    number = world.nextNumber();
    acceptsParts = world.dice.oneIn(2);
    owner = world.scenario.hasOwners() ? world.dice.pick(Owners.NAMES) : null;
    view = new View(this);
    consent = new Consent(this);
    transfers = new Transfers(world);
    replies = new Replies(this);
  }

  /** Returns null if the server refuses. */
  static Connection open(Server server, Runnable wakeClient) {
    Connection connection = new Connection(server, wakeClient);
    connection.session = server.router.open(null, session -> connection).orElse(null);
    if (connection.session == null) {
      server.world.note(Milestone.CONNECTION_REFUSED);
      server.world.check(
          server.isStopping() || server.world.scenario.isTight(Limit.CONNECTIONS),
          Rule.REFUSALS_ARE_JUSTIFIED,
          connection);
      return null;
    }
    connection.session.admit(connection, connection.owner, connection.acceptsParts);
    server.connections.add(connection);
    server.world.trace(connection, "opens on", server);
    return connection;
  }

  /** Whether the server can still queue messages for it. */
  boolean isOpen() {
    return !gone && !session.isClosing();
  }

  boolean isStrangerTo(String recordOwner) {
    return recordOwner != null && !recordOwner.equals(owner);
  }

  boolean isGone() {
    return gone;
  }

  boolean isPaused() {
    return pauses > 0;
  }

  int unanswered() {
    return unanswered;
  }

  void submit(Op op) {
    op.connection = this;
    op.number = world.nextNumber();
    op.arrivedAt = server.database.lifetimes.now();
    op.versionsAtArrival = server.database.latestNumbers(op.ids);
    boolean late = server.isStopping() || view.hasEnded() || !isOpen();
    if (late && !(op.command instanceof Command.Malformed)) {
      op.mustGet = ErrorCode.NOT_READY;
    } else {
      transfers.arrived(op);
    }
    sent.put((long) op.number, op);
    server.arrivals.add(op);
    unanswered++;
    world.coverage.count(Milestone.COMMAND_SENT);
    world.trace(this, "sends", op);

    submitting = true;
    if (!server.router.submit(session, op.number, op.command)) {
      pauses++;
      world.note(Milestone.CLIENT_PAUSED);
    }
    lookAtHeldOutput();
    submitting = false;
    world.check(pauses >= 0, Rule.NOBODY_IS_LEFT_WAITING, this);
    server.checkBudgets();
  }

  /** Holds part of a packet for a while. */
  void receiveSlowly(int bytes, Runnable onWhole) {
    session.assembly().charge(bytes);
    world.within(
        10,
        () -> {
          session.assembly().finish();
          onWhole.run();
        });
  }

  void close(CloseReason reason) {
    if (!gone) {
      world.trace(this, "is closed by its transport as", reason);
      ending = true;
      session.close(reason);
    }
  }

  /** The server has died. */
  void cut() {
    gone = true;
    wakeClient.run();
  }

  @Override
  public void flush() {
    server.threads.checkUnlocked();
    Outbox outbox = session.outbox();
    boolean first = true;
    for (Message message = outbox.take(); message != null; message = outbox.take()) {
      unwritten++;
      if (seenWhileHeld.isEmpty()) {
        receive(message.content(), first);
      } else {
        world.check(seenWhileHeld.remove() == message, Rule.HELD_OUTPUT_KEEPS_ITS_ORDER, this);
      }
      consent.checkLeaving(message.content());
      first = false;
    }
    lookAtHeldOutput();
    if (session.isClosing()) {
      checkEnding();
    }
    write();
  }

  /** Shows the model the held messages that it has not seen yet. */
  void lookAtHeldOutput() {
    if (session.outbox().hasWaiting()) {
      // Their flush is still to come, and they must be seen first.
      return;
    }
    List<Message> held = session.outbox().held();
    for (int i = seenWhileHeld.size(); i < held.size(); i++) {
      Message message = held.get(i);
      seenWhileHeld.add(message);
      if (message.content() instanceof Message.Ack) {
        world.note(Milestone.REPLY_HELD_BEHIND_A_CHANGE);
      }
      receive(message.content(), false);
    }
  }

  void excuseLaterFragments(ErrorCode code) {
    sent.values().stream()
        .filter(op -> op.reply == null && op.isLaterFragment())
        .forEach(op -> op.excuses.add(code));
  }

  /** The first message of a flush was queued after all that other connections have been given. */
  private void receive(Message.Content content, boolean first) {
    if (content instanceof Message.Changed changed) {
      view.changed(changed.changes(), false);
    } else if (content instanceof Message.ChangedInParts changed) {
      view.changed(changed.changes(), true);
    } else if (content instanceof Message.Ack ack) {
      Op op = sent.get(ack.id());
      world.check(op != null && op.reply == null, Rule.AT_MOST_ONE_ACK, op);
      op.reply = ack.reply();
      unanswered--;
      replies.check(op);
      boolean refusedAside = op.mayWaitAside() && op.reply instanceof Reply.Refused;
      if (!submitting && !refusedAside) {
        server.arrivals.checkCreateOrder(op);
        world.afterThisEvent(() -> server.arrivals.checkHadTurn(op));
      }
      if (op.written != null && first) {
        checkWatchersKnow(op);
      } else if (op.written != null) {
        world.afterThisEvent(() -> checkWatchersKnow(op));
      }
      op.onReply.accept(op.reply);
      wakeClient.run();
    }
  }

  private void checkWatchersKnow(Op op) {
    for (Connection watcher : server.connections) {
      watcher.lookAtHeldOutput();
      boolean behind = watcher.isOpen() && op.written.stream().anyMatch(watcher.view::lacks);
      world.check(!behind, Rule.CHANGED_PRECEDES_ACK, op);
    }
  }

  private void write() {
    if (writing) {
      return;
    }
    writing = true;
    if (!world.strikes(Fault.CLIENT_STOPS_READING)) {
      world.soon(this::written);
    } else if (world.dice.oneIn(4)) {
      world.within(200, () -> close(CloseReason.OUTPUT_STALLED));
    } else {
      world.within(200, this::written);
    }
  }

  private void written() {
    writing = false;
    if (gone) {
      return;
    }
    int count = world.dice.oneIn(4) ? world.dice.between(0, unwritten) : unwritten;
    unwritten -= count;
    session.outbox().written(count);
    if (unwritten > 0) {
      write();
    } else if (session.isClosing() && !session.outbox().isHolding()) {
      close(CloseReason.CLIENT_CLOSED);
    }
  }

  @Override
  public void resume() {
    server.threads.checkUnlocked();
    pauses--;
    world.check(submitting || pauses == 0, Rule.NOBODY_IS_LEFT_WAITING, this);
    wakeClient.run();
  }

  @Override
  public void abort() {
    server.threads.checkUnlocked();
    checkEnding();
    cut();
  }

  /** A graceful stop is a cause only once every command has its answer. */
  private void checkEnding() {
    if (!ending) {
      ending = true;
      world.trace(this, "is ended by", server);
      world.check(
          !server.causesToClose.isEmpty() || (server.isStopping() && unanswered == 0),
          Rule.DISCONNECTS_ARE_JUSTIFIED,
          this);
    }
  }

  @Override
  public String getName() {
    return "connection" + number;
  }

  @Override
  public String toString() {
    return getName();
  }
}
