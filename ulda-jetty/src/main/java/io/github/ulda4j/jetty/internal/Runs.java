package io.github.ulda4j.jetty.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.Timeout;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.websocket.core.WebSocketComponents;
import org.jspecify.annotations.Nullable;

/**
 * A server's runs, one for each start of its host. A close that comes before a run is serving
 * cancels that run: it never serves, and closes what it has opened.
 */
final class Runs {
  private final Configuration configuration;
  private volatile @Nullable RunningServer current;

  @GuardedBy("this")
  private @Nullable CompletableFuture<@Nullable Void> starting;

  @GuardedBy("this")
  private boolean startedBefore;

  @GuardedBy("this")
  private boolean nextCancelled;

  @GuardedBy("this")
  private boolean closed;

  Runs(Configuration configuration) {
    this.configuration = configuration;
  }

  /** Returns the latest run that has served. It may have stopped since. */
  @Nullable RunningServer current() {
    return current;
  }

  void start(WebSocketComponents webSockets) throws Exception {
    CompletableFuture<@Nullable Void> started = new CompletableFuture<>();
    synchronized (this) {
      closed = nextCancelled;
      nextCancelled = false;
      startedBefore = true;
      if (closed) {
        return;
      }
      starting = started;
    }
    try {
      RunningServer server = RunningServer.start(configuration, webSockets);
      if (!publish(server)) {
        server.stop();
      }
    } finally {
      synchronized (this) {
        starting = null;
      }
      started.complete(null);
    }
  }

  /** Stops the current run because its host stops. */
  void stop() {
    synchronized (this) {
      nextCancelled = false;
    }
    RunningServer server = current;
    if (server != null) {
      server.stop();
    }
  }

  /**
   * Ends the run that is serving or starting, or else cancels one that is about to start.
   *
   * @param now whether to wait neither for accepted work nor for storage that is opening
   * @param hostIsStarting whether a start may be on its way
   */
  void close(boolean now, boolean hostIsStarting) {
    CompletableFuture<@Nullable Void> cancelled;
    RunningServer server;
    synchronized (this) {
      cancelled = starting;
      server = current;
      boolean serving = server != null && !server.router.isStopping();
      nextCancelled |= cancelled == null && !serving && (hostIsStarting || !startedBefore);
      closed = true;
    }
    if (server != null) {
      if (now) {
        server.stopWaiting();
      }
      server.stop();
    }
    if (cancelled != null && now) {
      cancelled.complete(null);
    } else if (cancelled != null) {
      long patience = configuration.settings().nanos(Timeout.SHUTDOWN);
      cancelled.copy().completeOnTimeout(null, patience, NANOSECONDS).join();
    }
  }

  synchronized boolean isClosed() {
    return closed;
  }

  private synchronized boolean publish(RunningServer server) {
    if (!closed) {
      current = server;
    }
    return !closed;
  }
}
