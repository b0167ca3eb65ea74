package io.github.ulda4j.internal.session;

import io.github.ulda4j.internal.concurrency.PipelineLock;

/**
 * Pauses the reading of a connection that has too much unfinished work or unwritten output, so that
 * a fast client is slowed down and not refused.
 */
public final class FlowControl {
  private final Sessions sessions;
  private final PipelineLock lock;
  private final Session session;

  private int pendingCommands;
  private long pendingBytes;
  private long promisedBytes;
  private boolean held;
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

  /** Keeps the connection from sending another command, or lets it again. */
  public void setHeld(boolean held) {
    assert lock.isHeld();
    this.held = held;
    resumeIfDrained();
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

  public boolean isPaused() {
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
    return held
        || sessions.isSaturated(factor * pendingCommands, factor * pendingBytes)
        || (session.outbox().isCrowded(pendingCommands, promisedBytes, factor)
            && !session.peer().isOutputBlocked());
  }
}
