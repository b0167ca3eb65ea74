package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The last answer of one {@link LoginSource}, which is trusted for ten seconds at most. A busy
 * connection asks again well before then, so it does not have to wait. An idle one does not ask,
 * unless the answer named a time at which the login would end.
 */
final class TrustedAnswer {
  private static final long MAX_AGE_NANOS = SECONDS.toNanos(10);
  private static final Duration LONGEST_LIFE = Duration.ofDays(365);

  private final PipelineLock lock;
  private final Session session;
  private final LoginSource source;

  private volatile long renewAt;
  private volatile long staleAt;
  private volatile boolean endsWhenIdle;
  private volatile long endsAt;
  private volatile boolean used;
  private volatile boolean asking;

  /** Whether the host has reported a change since the question under way was asked. */
  private boolean doubted;

  private List<Runnable> waiting = List.of();

  TrustedAnswer(Sessions sessions, Session session, LoginSource source, boolean justAnswered) {
    this.lock = sessions.lock;
    this.session = session;
    this.source = source;
    long now = lock.now();
    if (justAnswered) {
      trust(now, Long.MAX_VALUE);
    } else {
      trust(now, 0);
    }
  }

  /** Returns whether the answer may be acted on now. Any thread may call this. */
  boolean rely(long now, boolean forCommand) {
    if (forCommand && !used) {
      used = true;
    }
    if (now - renewAt >= 0) {
      askSoon();
    }
    return isFresh(now);
  }

  /** Runs the step once the answer may be acted on. It never runs if the login has been revoked. */
  void whenFresh(Runnable step) {
    assert lock.isHeld();
    if (isFresh(lock.now())) {
      step.run();
    } else {
      waiting = waiting.isEmpty() ? new ArrayList<>(2) : waiting;
      waiting.add(step);
      ask();
    }
  }

  /** Asks if the login may have ended, or must hear of a command before it would. */
  void inspect(long now) {
    if (source.looksChanged() || (endsWhenIdle && now - (used ? renewAt : endsAt) >= 0)) {
      askSoon();
    }
  }

  /** Stops trusting the answer, and gets a new one. */
  void doubt() {
    assert lock.isHeld();
    staleAt = lock.now();
    doubted = true;
    ask();
  }

  private boolean isFresh(long now) {
    return now - staleAt < 0 && !source.looksChanged();
  }

  private void askSoon() {
    if (!asking) {
      lock.run(this::ask);
    }
  }

  private void ask() {
    if (asking || session.isClosed()) {
      return;
    }
    asking = true;
    doubted = false;
    boolean wasUsed = used;
    used = false;
    long askedAt = lock.now();
    List<Runnable> askers = waiting;
    waiting = List.of();
    lock.offload(
        task -> lock.environment().runPlugin(session, task),
        () -> source.check(wasUsed),
        state -> answered(state, askedAt, askers),
        failure -> {
          session.diagnostics().failed("Checking a login or its owner again", failure);
          session.closeNow(CloseReason.REVOKED, "its login could not be checked");
        });
  }

  private void answered(LoginSource.State state, long askedAt, List<Runnable> askers) {
    asking = false;
    if (state.revoked()) {
      session.closeNow(CloseReason.REVOKED, "its login has ended, or its owner has changed");
      return;
    }
    Duration left = state.left();
    boolean expired = left != null && (left.isZero() || left.isNegative());
    if (expired) {
      session.login().expire();
    }
    List<Runnable> others = waiting;
    waiting = List.of();
    if (doubted) {
      ask();
      askers.forEach(this::whenFresh);
    } else {
      boolean endless = left == null || expired || left.compareTo(LONGEST_LIFE) > 0;
      trust(askedAt, left == null || endless ? Long.MAX_VALUE : left.toNanos());
      // These began to wait before the question, so the answer holds for them however slow it was.
      askers.forEach(Runnable::run);
    }
    others.forEach(this::whenFresh);
  }

  private void trust(long since, long lifeNanos) {
    endsWhenIdle = lifeNanos != Long.MAX_VALUE;
    endsAt = since + (endsWhenIdle ? lifeNanos : 0);
    staleAt = since + Math.min(MAX_AGE_NANOS, lifeNanos);
    renewAt = since + Math.min(MAX_AGE_NANOS / 2, lifeNanos / 3);
  }
}
