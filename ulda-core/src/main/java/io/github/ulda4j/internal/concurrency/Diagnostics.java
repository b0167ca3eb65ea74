package io.github.ulda4j.internal.concurrency;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.protocol.Refusal;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes events to the log and the host's observer, without the lock and whatever they throw. */
public final class Diagnostics {
  private final PipelineLock lock;
  private final Log log;
  private final @Nullable ServerObserver observer;

  public Diagnostics(PipelineLock lock, Log log, @Nullable ServerObserver observer) {
    this.lock = lock;
    this.log = log;
    this.observer = observer;
  }

  /** Returns these diagnostics, with the connection named in each line. */
  public Diagnostics about(String connectionId) {
    return new Diagnostics(lock, log.about(connectionId), observer);
  }

  /** The line comes from a fixed set of phrases. */
  public void warn(String line) {
    lock.afterUnlock(() -> log.warn(line));
  }

  public void failed(String who, Throwable failure) {
    lock.afterUnlock(() -> log.failure(who, failure));
  }

  public void refused(String what, String setting) {
    lock.afterUnlock(() -> log.warn("Refused a " + what + ": it does not fit " + setting));
  }

  public void commandRefused(String command, @Nullable String owner, Refusal refusal) {
    String setting = refusal.setting();
    if (setting != null) {
      refused("command", setting);
    }
    lock.afterUnlock(
        () ->
            log.client(
                owner,
                () ->
                    "Refused "
                        + command
                        + " with "
                        + refusal.code().wireName()
                        + ": "
                        + name(refusal.reason(), refusal.limit())));
    observe(o -> o.refused(refusal.reason(), refusal.limit()));
  }

  public void requestRefused(RefusalReason reason, @Nullable Limit limit) {
    lock.afterUnlock(
        () -> log.client(null, () -> "Refused an HTTP request: " + name(reason, limit)));
    observe(o -> o.refused(reason, limit));
  }

  private static String name(RefusalReason reason, @Nullable Limit limit) {
    return limit == null ? reason.label() : reason.label() + ", Limit." + limit;
  }

  public void slowed(String what, Limit limit) {
    lock.afterUnlock(() -> log.info("Held back " + what + ": it waits for Limit." + limit));
  }

  public void expired(String what, Timeout timeout) {
    lock.afterUnlock(() -> log.info("Discarded " + what + ": it outlasted Timeout." + timeout));
  }

  public void commandFinished(String command, String outcome, long arrivedAt) {
    if (observer != null) {
      long nanos = lock.now() - arrivedAt;
      observe(o -> o.commandFinished(command, outcome, nanos));
    }
  }

  public void storageCalled(String call, int commands, long nanos) {
    observe(o -> o.storageCalled(call, commands, nanos));
  }

  /** The explanation comes from a fixed set of phrases, never from the client. */
  public void connectionClosed(@Nullable String owner, CloseReason reason, String explanation) {
    String line = "Closed a connection: " + explanation;
    lock.afterUnlock(() -> log.client(owner, () -> line));
    if (reason != CloseReason.CLIENT_CLOSED && reason != CloseReason.SHUTDOWN) {

      lock.afterUnlock(() -> log.info(line));
    }
    observe(o -> o.connectionClosed(reason));
  }

  private void observe(Consumer<ServerObserver> event) {
    ServerObserver target = observer;
    if (target != null) {
      lock.afterUnlock(
          () -> {
            try {
              event.accept(target);
            } catch (Throwable failure) {
              log.failure("The ServerObserver", failure);
            }
          });
    }
  }
}
