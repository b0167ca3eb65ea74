package io.github.ulda4j.internal.session;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.budget.Reservation;
import java.security.Principal;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One client, from its handshake until its connection is gone.
 *
 * <p>A session first <em>ends</em>, which takes its subscriptions, upload and pin and refuses later
 * commands, and then <em>closes</em>. Neither cancels a command that was accepted. The accessors of
 * the backlogs and the closing methods may be called from anywhere; the rest is guarded by the
 * lock.
 */
public final class Session {
  private final Sessions sessions;
  private final int number;
  private final Peer peer;
  private final Runnable flush;
  private final Reservation slot;
  private final Outbox outbox;
  private final Assembly assembly;

  private @Nullable Principal principal;
  private boolean acceptsParts;
  private int pendingCommands;
  private long pendingBytes;
  private long promisedBytes;
  private volatile boolean paused;
  private boolean outputBlocked;
  private boolean ended;
  private @Nullable CloseReason closeReason;
  private volatile boolean closed;

  Session(
      Sessions sessions,
      int number,
      Reservation slot,
      Function<Runnable, Outbox> newOutbox,
      Assembly assembly,
      Function<Session, Peer> connect) {
    this.sessions = sessions;
    this.number = number;
    this.slot = slot;
    this.outbox = newOutbox.apply(this::outputWritten);
    this.assembly = assembly;
    this.peer = connect.apply(this);
    this.flush = peer::flush;
  }

  /** Records what the client's CONNECT established. Call it before submitting a command. */
  public void admit(@Nullable Principal principal, boolean acceptsParts) {
    sessions.lock.run(
        () -> {
          this.principal = principal;
          this.acceptsParts = acceptsParts;
        });
  }

  /** Queues a message. If the connection has no room for it, the connection is closed. */
  public void send(Message message) {
    Outbox.Added added = outbox.add(message);
    if (added == Outbox.Added.OVERFLOW) {
      close(CloseReason.OUTPUT_OVERFLOW);
    } else if (added == Outbox.Added.FLUSH) {
      sessions.lock.afterUnlock(flush);
    }
    sessions.checkOutbound();
  }

  /**
   * Counts an accepted command, and the largest reply that it could get, against this connection.
   */
  public void commandAccepted(long bytes, long replyBytes) {
    pendingCommands++;
    pendingBytes += bytes;
    promisedBytes += replyBytes;
  }

  public void commandFinished(long bytes, long replyBytes) {
    pendingCommands--;
    pendingBytes -= bytes;
    promisedBytes -= replyBytes;
    resumeIfDrained();
  }

  /** Returns true if the transport must stop reading until {@link Peer#resume}. */
  public boolean pauseIfSaturated() {
    if (!isSaturated(1)) {
      return false;
    }
    paused = true;
    // The outbox may have drained just before it could see the pause.
    sessions.lock.run(this::resumeIfDrained);
    return true;
  }

  /**
   * Says whether the client will take no output until its input has been read. A crowded outbox is
   * then no reason to pause, since each side would wait for the other. Any thread may call this.
   */
  public void setOutputBlocked(boolean blocked) {
    sessions.lock.run(
        () -> {
          outputBlocked = blocked;
          resumeIfDrained();
        });
  }

  private void outputWritten() {
    if (paused) {
      sessions.lock.run(this::resumeIfDrained);
    }
  }

  /** Waiting until half has drained spares a fast client one pause for every command. */
  private void resumeIfDrained() {
    if (paused && !isSaturated(2)) {
      paused = false;
      sessions.lock.afterUnlock(peer::resume);
    }
  }

  private boolean isSaturated(long factor) {
    return sessions.isSaturated(factor * pendingCommands, factor * pendingBytes)
        || (!outputBlocked && outbox.isCrowded(pendingCommands, promisedBytes, factor));
  }

  public void end() {
    if (!ended) {
      ended = true;
      sessions.ended(this);
    }
  }

  /**
   * Queues nothing more, and lets the transport close the connection when it has written the rest.
   */
  public void closeAfterOutput(CloseReason reason) {
    outbox.seal();
    sessions.lock.run(
        () -> {
          if (closeReason == null) {
            closeReason = reason;
            end();
            sessions.lock.afterUnlock(flush);
          }
        });
  }

  /** Drops the connection. If it was closing already, the earlier reason stands. */
  public void close(CloseReason reason) {
    close(reason, null);
  }

  /** Like {@link #close(CloseReason)}, with a fixed phrase for the log. */
  public void close(CloseReason reason, @Nullable String detail) {
    sessions.lock.run(() -> closeNow(reason, detail));
  }

  void closeNow(CloseReason reason, @Nullable String detail) {
    if (closed) {
      return;
    }
    closed = true;
    boolean first = closeReason == null;
    CloseReason cause = closeReason == null ? reason : closeReason;
    closeReason = cause;
    end();
    outbox.discard();
    assembly.discard();
    slot.release();
    sessions.lock.afterUnlock(peer::abort);
    sessions.closed(this, cause, first ? detail : null);
  }

  public int number() {
    return number;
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

  public @Nullable Principal principal() {
    return principal;
  }

  public boolean acceptsParts() {
    return acceptsParts;
  }

  public boolean hasEnded() {
    return ended;
  }

  public boolean isPaused() {
    return paused;
  }

  public boolean isClosed() {
    return closed;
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
