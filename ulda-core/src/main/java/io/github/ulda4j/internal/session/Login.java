package io.github.ulda4j.internal.session;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Command;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps a session from having more access than a new request with its credentials would get.
 *
 * <p>A login ends in one of two ways. When the host revokes it, the connection is dropped. When it
 * expires, the session is treated like an HTTP request that is under way: its accepted commands are
 * answered, and an upload or a large read that has begun may finish. It gets no notification, its
 * other commands get {@code not_ready}, and then it is closed.
 */
public final class Login {
  private static final long NEVER = Long.MAX_VALUE;

  private final Sessions sessions;
  private final PipelineLock lock;
  private final Session session;
  private volatile List<TrustedAnswer> answers = List.of();
  private volatile long expiryMillis = NEVER;
  private volatile boolean expired;
  private int unansweredCommands;
  private int openTransfers;

  /** When an expired session's transfers last moved. */
  private long movedAt;

  Login(Sessions sessions, Session session) {
    this.sessions = sessions;
    this.lock = sessions.lock;
    this.session = session;
  }

  /** Makes the login expire at that time, unless it does earlier. Call it before any command. */
  public void expireAt(Instant time) {
    if (time.isBefore(Instant.ofEpochMilli(expiryMillis))) {
      expiryMillis = time.isBefore(Instant.EPOCH) ? 0 : time.toEpochMilli();
    }
  }

  /**
   * Makes the login last only as long as the source agrees. Call it before any command.
   *
   * @param justAnswered whether the source has just agreed, with no end in sight
   */
  public void restOn(LoginSource source, boolean justAnswered) {
    TrustedAnswer added = new TrustedAnswer(sessions, session, source, justAnswered);
    answers = Stream.concat(answers.stream(), Stream.of(added)).toList();
  }

  /**
   * Notes a command, and returns false if it must wait for {@link #whenChecked}. Any thread may
   * call this.
   */
  public boolean mayTakeCommand() {
    return rely(true);
  }

  /** Whether output may leave without waiting for {@link #whenChecked}. */
  boolean maySend() {
    return rely(false);
  }

  private boolean rely(boolean forCommand) {
    List<TrustedAnswer> all = answers;
    if (all.isEmpty()) {
      return true;
    }
    long now = lock.now();
    boolean fresh = true;
    for (TrustedAnswer answer : all) {
      fresh &= answer.rely(now, forCommand);
    }
    return fresh;
  }

  /**
   * Runs the work, without the lock, once the host has confirmed the login. If it does not, the
   * session is closed instead.
   */
  public void whenChecked(Runnable work) {
    lock.run(() -> whenFresh(() -> lock.afterUnlock(work)));
  }

  /** Like {@link #whenChecked}, for a step under the lock. */
  void whenFresh(Runnable step) {
    whenFresh(0, step);
  }

  private void whenFresh(int from, Runnable step) {
    if (from < answers.size()) {
      answers.get(from).whenFresh(() -> whenFresh(from + 1, step));
    } else if (!session.isClosed()) {
      step.run();
    }
  }

  /** Holds commands and output back until the host has been asked again. */
  public void checkAgain() {
    lock.run(() -> answers.forEach(TrustedAnswer::doubt));
  }

  /** Notices the end of an idle connection's login. The transport calls it now and then. */
  public void inspect(long now) {
    answers.forEach(answer -> answer.inspect(now));
    if (!answers.isEmpty() && !session.outbox().isEmpty()) {
      // A slow client may take its backlog for minutes, with nothing new to prompt a check.
      rely(false);
    }
    if (hasExpired()) {
      lock.run(this::closeIfDone);
    }
  }

  /** Any thread may ask. */
  public boolean hasExpired() {
    if (!expired && expiryMillis != NEVER && System.currentTimeMillis() >= expiryMillis) {
      expire();
    }
    return expired;
  }

  /** Lets the session finish what it has begun, and then closes it. Any thread may call this. */
  public void expire() {
    if (!expired) {
      movedAt = lock.now();
      expired = true;
      lock.run(this::closeIfDone);
    }
  }

  /** Whether the command may run. After an expiry, only the later steps of a transfer may. */
  public boolean allows(Command command) {
    assert lock.isHeld();
    if (!hasExpired()) {
      return true;
    }
    boolean begins =
        command instanceof Command.Begin
            || (command instanceof Command.ReadFragment read && read.offset() == 0);
    if (begins || !(command instanceof Command.Transfer)) {
      return false;
    }
    movedAt = lock.now();
    return true;
  }

  /** Counts a command that has arrived, or with -1 one that has been answered. */
  public void countCommand(int change) {
    unansweredCommands += change;
    workChanged();
  }

  /** Counts an upload or a large read that has begun, or with -1 one that has ended. */
  public void countTransfer(int change) {
    openTransfers += change;
    workChanged();
  }

  private void workChanged() {
    assert lock.isHeld();
    if (expired) {
      lock.run(this::closeIfDone);
    }
  }

  private void closeIfDone() {
    if (unansweredCommands == 0 && (openTransfers == 0 || hasStalled())) {
      session.closeAfterOutput(CloseReason.EXPIRED);
    }
  }

  /**
   * A transfer that its client has given up would keep the connection open, but deaf, for hours.
   */
  private boolean hasStalled() {
    if (!session.assembly().isEmpty() || !session.outbox().isEmpty()) {
      movedAt = lock.now();
    }
    return lock.now() - movedAt > sessions.settings.nanos(Timeout.TRANSFER_STALL);
  }
}
