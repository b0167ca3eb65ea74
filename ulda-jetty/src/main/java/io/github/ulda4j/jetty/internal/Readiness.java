package io.github.ulda4j.jetty.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Asks storage whether it answers. Callers share one probe, so a hanging database costs one thread.
 */
final class Readiness {
  private static final long PATIENCE_NANOS = MILLISECONDS.toNanos(1500);

  private final StorageAdapter storage;
  private final Threads threads;
  private final Log log;

  @GuardedBy("this")
  private @Nullable CompletableFuture<Boolean> probe;

  Readiness(StorageAdapter storage, Threads threads, Log log) {
    this.storage = storage;
    this.threads = threads;
    this.log = log;
  }

  synchronized CompletableFuture<Boolean> check() {
    if (probe != null) {
      return probe;
    }
    CompletableFuture<Boolean> started = new CompletableFuture<>();
    Runnable cancelTimeout = threads.schedule(PATIENCE_NANOS, () -> started.complete(false));
    threads.runStorageCall(
        () -> {
          boolean answered = storageAnswers();
          forget();
          cancelTimeout.run();
          started.complete(answered);
        });
    probe = started;
    return started;
  }

  /** Answers those who still wait, since the timer is about to stop. */
  synchronized void stop() {
    if (probe != null) {
      probe.complete(false);
    }
  }

  private synchronized void forget() {
    probe = null;
  }

  private boolean storageAnswers() {
    try {
      storage.checkReady();
      return true;
    } catch (Throwable failure) {
      log.failure("The readiness check of storage", failure);
      return false;
    }
  }
}
