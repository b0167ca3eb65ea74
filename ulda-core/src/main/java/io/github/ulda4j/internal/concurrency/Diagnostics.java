package io.github.ulda4j.internal.concurrency;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Timeout;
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

  /** The detail comes from a fixed set of phrases, never from the client. */
  public void connectionClosed(CloseReason reason, @Nullable String detail) {
    if (reason != CloseReason.CLIENT_CLOSED && reason != CloseReason.SHUTDOWN) {
      String line =
          "Closed a connection: " + reason.explanation() + (detail == null ? "" : ": " + detail);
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
