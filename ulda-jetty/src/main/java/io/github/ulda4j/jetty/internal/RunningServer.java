package io.github.ulda4j.jetty.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.heap.SharedHeap;
import io.github.ulda4j.internal.journal.JournalWorkers;
import io.github.ulda4j.internal.router.Router;
import io.github.ulda4j.internal.router.ServerAdministration;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.engine.Engine;
import io.github.ulda4j.jetty.internal.transport.Endpoint;
import io.github.ulda4j.jetty.internal.transport.HeaderClaims;
import io.github.ulda4j.jetty.internal.transport.Services;
import io.github.ulda4j.jetty.internal.transport.Watchdog;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.websocket.core.WebSocketComponents;
import org.jspecify.annotations.Nullable;

/** One run of a server, from opening its storage to stopping its threads. */
final class RunningServer {
  final Router router;
  final Endpoint endpoint;
  final HeaderClaims headers;
  final Log log;
  private final Configuration configuration;
  private final StorageAdapter storage;
  private final Threads threads;
  private final Engine engine;
  private final Readiness readiness;
  private final JournalWorkers journal;
  private final CompletableFuture<@Nullable Void> stopNow = new CompletableFuture<>();
  private @Nullable ChangeFeed feed;
  private Runnable leaveHeap = () -> {};

  @GuardedBy("this")
  private boolean stopped;

  private RunningServer(
      Configuration configuration, StorageAdapter storage, WebSocketComponents webSockets) {
    Settings settings = configuration.settings();
    this.configuration = configuration;
    this.storage = storage;
    threads = new Threads(settings, configuration.pluginExecutor());
    log = new Log(threads, configuration.logsExceptionMessages());
    try {
      router = new Router(settings, storage, threads, log);
    } catch (RuntimeException adapterFailure) {
      closeOwnStorage();
      closeQuietly("Stopping threads", threads::stop);
      throw adapterFailure;
    }
    engine = new Engine(settings, log);
    journal = new JournalWorkers(log);
    readiness = new Readiness(storage, threads, log);
    headers = new HeaderClaims(router.headerBudget(), log::warn);
    Services services =
        new Services(
            settings,
            router,
            engine,
            threads,
            log,
            configuration.proxies(),
            configuration.admissionRule(),
            threads.admissions,
            headers,
            new ConcurrentHashMap<>());
    endpoint = new Endpoint(services, configuration.origins(), webSockets);
    router.onRevoked(endpoint::disconnect);
    new Watchdog(services).start();
  }

  static RunningServer start(Configuration configuration, WebSocketComponents webSockets)
      throws Exception {
    Engine.loadLibraries();
    StorageAdapter storage = requireNonNull(configuration.storage().call(), "storage");
    RunningServer server = new RunningServer(configuration, storage, webSockets);
    try {
      server.leaveHeap = server.router.drawOn(SharedHeap.ofThisJvm());
      server.router.checkOwners();
      server.journal.start(storage, configuration.consumers(), configuration.settings().observer());
      server.feed = server.router.follow(storage).orElse(null);
    } catch (Exception failure) {
      server.stop();
      throw failure;
    }
    return server;
  }

  CompletableFuture<Boolean> readiness() {
    if (router.isStopping()) {
      return CompletableFuture.completedFuture(false);
    }
    return readiness.check().thenApply(answered -> answered && !router.isStopping());
  }

  void stopWaiting() {
    stopNow.complete(null);
  }

  /**
   * Drains, closes the connections and ends the storage calls. Then it closes the feed, the storage
   * if it is ours, and the threads.
   */
  synchronized void stop() {
    if (stopped) {
      return;
    }
    stopped = true;
    boolean interrupted = awaitDrain();
    router.shutdownNow();
    journal.shutdownNow();
    readiness.stop();
    Runnable onDelay = () -> log.warn("Stopping: waiting for a storage call to end");
    interrupted |= threads.endStorageCalls(onDelay);
    ServerAdministration.awaitWrites(router, onDelay);
    if (feed != null) {
      closeQuietly("Closing the change feed", feed);
    }
    closeOwnStorage();
    leaveHeap.run();
    closeQuietly("Stopping Engine.IO", engine::stop);
    closeQuietly("Stopping threads", threads::stop);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns whether the wait was interrupted. */
  private boolean awaitDrain() {
    try {
      CompletableFuture.anyOf(
              CompletableFuture.allOf(journal.shutdown(), router.shutdown()), stopNow)
          .get(configuration.settings().nanos(Timeout.SHUTDOWN), NANOSECONDS);
    } catch (TimeoutException | ExecutionException late) {
      log.warn(
          "Stopping by force: accepted work and its replies did not finish within Timeout.SHUTDOWN");
    } catch (InterruptedException interruption) {
      return true;
    }
    return false;
  }

  private void closeOwnStorage() {
    if (configuration.ownsStorage()) {
      closeQuietly("Closing storage", storage);
    }
  }

  private void closeQuietly(String what, AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception failure) {
      log.failure(what, failure);
    }
  }
}
