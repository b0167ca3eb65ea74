package io.github.ulda4j.internal.session;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a {@link Client}, from its handshake until it is gone.
 *
 * <p>A session only moves forward through its phases, and may skip some. No phase cancels a command
 * that was accepted. Any thread may ask for the phase and the backlogs, or close the session; the
 * pipeline's lock guards the rest.
 */
public final class Session {
  private enum Phase {
    OPEN,
    /** It has lost its subscriptions, upload and pin, and its commands are refused. */
    ENDED,
    /** Nothing more is queued for it, and its connection ends once the rest is written. */
    CLOSING,
    /** Its connection is gone. */
    CLOSED
  }

  final Holdings holdings = new Holdings();

  private final Sessions sessions;
  private final PipelineLock lock;
  private final int number;
  private final String id;
  private final Peer peer;
  private final Runnable flush;
  private final Reservation slot;
  private final Outbox outbox;
  private final Assembly assembly;
  private final FlowControl flow;
  private final Login login;
  private final OutputGate gate;

  private Client client;
  private @Nullable Principal principal;
  private @Nullable String principalName;
  private @Nullable String owner;
  private boolean acceptsParts;
  private volatile Phase phase = Phase.OPEN;

  /** Why it is closing or closed. */
  private @Nullable CloseReason reason;

  private @Nullable String reasonDetail;

  Session(
      Sessions sessions,
      int number,
      Client client,
      Reservation slot,
      Function<Runnable, Outbox> newOutbox,
      Assembly assembly,
      Function<Session, Peer> connect) {
    this.sessions = sessions;
    this.lock = sessions.lock;
    this.number = number;
    this.id = sessions.idPrefix + Integer.toUnsignedString(number);
    this.client = client;
    this.slot = slot;
    this.flow = new FlowControl(sessions, this);
    this.login = new Login(sessions, this);
    this.gate = new OutputGate(sessions, this);
    this.outbox = newOutbox.apply(flow::reconsider);
    this.assembly = assembly;
    this.peer = connect.apply(this);
    this.flush = peer::flush;
  }

  /** Notes what the client's CONNECT established. Call it before submitting a command. */
  public void admit(@Nullable Principal principal, @Nullable String owner, boolean acceptsParts) {
    // A principal is the host's code, which does not run under the lock.
    String name = principal == null ? null : principal.getName();
    lock.run(
        () -> {
          this.principal = principal;
          this.principalName = name;
          this.owner = owner;
          this.acceptsParts = acceptsParts;
          if (name != null && !isClosed()) {
            sessions.clients.leave(client, this);
            client = sessions.clients.named(name);
            sessions.clients.join(client, this);
          }
        });
  }

  /**
   * Runs a step, without the lock, once the admitted session is within {@link
   * Limit#PRINCIPAL_CONNECTIONS}. It never runs if the session is closed first.
   */
  public void whenWithinLimit(Runnable step) {
    lock.run(
        () -> {
          if (!isClosed()) {
            sessions.clients.whenWithinLimit(this, step);
          }
        });
  }

  /**
   * Returns false if the transport, having handed over a piece of a packet, must stop reading until
   * {@link Peer#resume}. Call it without the lock.
   */
  public boolean mayReadOn() {
    return sessions.intake().mayReadOn(this);
  }

  /** Whether the server has stopped reading the connection. Any thread may ask. */
  public boolean isPaused() {
    return flow.isPaused() || assembly.isPaused();
  }

  /**
   * Counts part of a shared budget as its own and its client's. A negative amount is given back.
   */
  public void hold(Limit budget, long amount) {
    assert lock.isHeld();
    holdings.add(budget, amount);
    client.holdings.add(budget, amount);
  }

  /** Queues a message. If the connection has no room for it, the connection is closed. */
  public void send(Message message) {
    assert lock.isHeld();
    if (isClosing() || (message.isNotification() && login.hasExpired())) {
      return;
    }
    Outbox.Added added = outbox.add(message, gate.mustHold(message));
    if (added == Outbox.Added.OVERFLOW) {
      advance(Phase.CLOSING, CloseReason.OUTPUT_OVERFLOW);
      close(CloseReason.OUTPUT_OVERFLOW);
    } else if (added == Outbox.Added.FLUSH) {
      flush();
    } else if (added == Outbox.Added.FIRST_HELD) {
      gate.begin();
    }
    sessions.checkOutbound();
  }

  /** Has the transport look at the outbox, once the lock is released. */
  void flush() {
    lock.afterUnlock(flush);
  }

  /** Takes the session's subscriptions, upload and pin, and leaves its connection open. */
  public void end() {
    if (advance(Phase.ENDED, null)) {
      sessions.ended(this);
    }
  }

  /**
   * Queues nothing more, and lets the transport close the connection when it has written the rest.
   */
  public void closeAfterOutput(CloseReason cause) {
    closeAfterOutput(cause, null);
  }

  /** Like {@link #closeAfterOutput(CloseReason)}, with a fixed phrase for the log. */
  public void closeAfterOutput(CloseReason cause, @Nullable String detail) {
    if (!lock.isHeld()) {
      lock.run(() -> closeAfterOutput(cause, detail));
    } else if (advance(Phase.CLOSING, cause)) {
      reasonDetail = detail;
      outbox.restartClock();
      // In a later step, because the caller may be going through this session's subscriptions.
      lock.run(() -> sessions.ended(this));
      flush();
    }
  }

  /** Drops the connection. If it was closing already, the earlier reason stands. */
  public void close(CloseReason cause) {
    close(cause, null);
  }

  /** Like {@link #close(CloseReason)}, with a fixed phrase for the log. */
  public void close(CloseReason cause, @Nullable String detail) {
    lock.run(() -> closeNow(cause, detail));
  }

  void closeNow(CloseReason cause, @Nullable String detail) {
    boolean wasClosing = isClosing();
    if (advance(Phase.CLOSED, cause)) {
      sessions.ended(this);
      outbox.discard();
      assembly.discard();
      slot.release();
      lock.afterUnlock(peer::abort);
      sessions.closed(this, requireNonNull(reason), wasClosing ? reasonDetail : detail);
    }
  }

  /** Returns false if the session has reached that phase already. */
  private boolean advance(Phase next, @Nullable CloseReason cause) {
    assert lock.isHeld();
    if (hasReached(next)) {
      return false;
    }
    reason = reason == null ? cause : reason;
    phase = next;
    return true;
  }

  private boolean hasReached(Phase some) {
    return phase.compareTo(some) >= 0;
  }

  public boolean hasEnded() {
    return hasReached(Phase.ENDED);
  }

  /** Whether nothing more will be added to the outbox. */
  public boolean isClosing() {
    return hasReached(Phase.CLOSING);
  }

  public boolean isClosed() {
    return hasReached(Phase.CLOSED);
  }

  /** Names the connection to the host. Unlike the Engine.IO sid, it gives no access. */
  public String id() {
    return id;
  }

  /** Returns the server's diagnostics, with this connection named in their lines. */
  public Diagnostics diagnostics() {
    return sessions.diagnostics.about(id);
  }

  /** Describes a request of this connection to a plugin. */
  public Access access(List<Access.Entry> entries, boolean isRecheck) {
    return new RequestedAccess(id, principal, owner, entries, isRecheck);
  }

  /** Returns a call that runs the plugin in the host's {@link PluginContext}, if there is one. */
  @SuppressWarnings("try") // The scope is there only to be closed.
  public <T> Callable<T> onBehalf(Callable<T> plugin) {
    PluginContext context = sessions.settings.pluginContext();
    if (context == null) {
      return plugin;
    }
    return () -> {
      try (AutoCloseable scope = context.enter(id, principal)) {
        return plugin.call();
      }
    };
  }

  public int number() {
    return number;
  }

  /** Whose share it uses. That is its address until it is admitted with a principal. */
  public Client client() {
    return client;
  }

  public Peer peer() {
    return peer;
  }

  public Outbox outbox() {
    return outbox;
  }

  public Assembly assembly() {
    return assembly;
  }

  public Login login() {
    return login;
  }

  public FlowControl flow() {
    return flow;
  }

  public @Nullable Principal principal() {
    return principal;
  }

  /** The name that its principal had at admission. Unlike the principal, it runs no host code. */
  public @Nullable String principalName() {
    return principalName;
  }

  /** The owner for whom its principal acts, with ownership. */
  public @Nullable String owner() {
    return owner;
  }

  /** Whether this is the name of its principal or of its owner. Call it without the lock. */
  public boolean actsAs(String name) {
    return principal != null && (name.equals(owner) || name.equals(principal.getName()));
  }

  public boolean acceptsParts() {
    return acceptsParts;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  /** Not the identity hash, so that a seeded run visits a set of sessions in the same order. */
  @Override
  public int hashCode() {
    return number;
  }
}
