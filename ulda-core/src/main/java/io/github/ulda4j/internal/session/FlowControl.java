package io.github.ulda4j.internal.session;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import org.jspecify.annotations.Nullable;

/**
 * Pauses the reading of a connection that has too much unfinished work or unwritten output, whose
 * command is held back, or whose principal is over its rate, so that a fast client is slowed down
 * and not refused.
 */
public final class FlowControl {
  private final Sessions sessions;
  private final PipelineLock lock;
  private final Session session;

  private int pendingCommands;
  private long pendingBytes;
  private long promisedBytes;
  private int holds;
  private boolean awaitingAdmission;
  private PipelineLock.@Nullable Alarm withinRate;
  private volatile boolean paused;

  FlowControl(Sessions sessions, Session session) {
    this.sessions = sessions;
    this.lock = sessions.lock;
    this.session = session;
  }

  /** Counts an accepted command, and the largest reply that it could get. */
  public void commandAccepted(long bytes, long replyBytes) {
    assert lock.isHeld();
    pendingCommands++;
    pendingBytes += bytes;
    promisedBytes += replyBytes;
  }

  public void commandFinished(long bytes, long replyBytes) {
    assert lock.isHeld();
    pendingCommands--;
    pendingBytes -= bytes;
    promisedBytes -= replyBytes;
    resumeIfDrained();
  }

  /** Keeps the connection from sending another command, until each hold has been ended. */
  public void hold() {
    assert lock.isHeld();
    holds++;
  }

  public void endHold() {
    assert lock.isHeld();
    holds--;
    resumeIfDrained();
  }

  /** Like {@link #hold}, for as long as a shared budget has no room for its last command. */
  public void setAwaitingAdmission(boolean awaiting) {
    assert lock.isHeld();
    awaitingAdmission = awaiting;
    lock.run(this::resumeIfDrained);
  }

  /** Counts a command of any kind toward {@link Limit#PRINCIPAL_COMMAND_RATE}. */
  public void commandArrived(long now) {
    assert lock.isHeld();
    long tooEarly = session.client().countCommand(now);
    if (tooEarly > 0 && withinRate == null && !session.isClosing()) {
      session.diagnostics().slowed("a command", Limit.PRINCIPAL_COMMAND_RATE);
      withinRate = lock.after(tooEarly, this::stopPacing);
    }
  }

  void stopPacing() {
    if (withinRate != null) {
      withinRate.cancel();
      withinRate = null;
      lock.run(this::resumeIfDrained);
    }
  }

  /** Returns true if the transport must stop reading until {@link Peer#resume}. */
  public boolean pauseIfSaturated() {
    assert lock.isHeld();
    if (!isSaturated(1)) {
      return false;
    }
    paused = true;
    // Another thread may have drained or blocked the output just before it could see the pause.
    lock.run(this::resumeIfDrained);
    return true;
  }

  /** Looks again, because output was written or has become blocked. Any thread may call this. */
  public void reconsider() {
    if (paused) {
      lock.run(this::resumeIfDrained);
    }
  }

  boolean isPaused() {
    return paused;
  }

  /** Waiting until half has drained spares a fast client one pause for every command. */
  private void resumeIfDrained() {
    if (paused && !isSaturated(2)) {
      paused = false;
      lock.afterUnlock(session.peer()::resume);
    }
  }

  private boolean isSaturated(long factor) {
    return holds > 0
        || awaitingAdmission
        || withinRate != null
        || sessions.isSaturated(factor * pendingCommands, factor * pendingBytes)
        || (hasTooMuchOutput(factor) && !session.peer().isOutputBlocked());
  }

  private boolean hasTooMuchOutput(long factor) {
    Outbox outbox = session.outbox();
    return outbox.isCrowded(pendingCommands, promisedBytes, factor)
        || (sessions.isOutputHalfFull() && outbox.bytes() > Backlog.STRIDE_BYTES);
  }
}
