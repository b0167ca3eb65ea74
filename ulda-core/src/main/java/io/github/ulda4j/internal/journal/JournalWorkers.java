package io.github.ulda4j.internal.journal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A server's threads for the journal. Each consumer has its own, so that none delays another. The
 * lags are measured on one more, because they matter most when a consumer is stuck.
 */
public final class JournalWorkers {
  private static final long LAG_INTERVAL_MILLIS = 2000;

  /** How long a stop waits for a consumer that it has interrupted. */
  private static final long INTERRUPTED_MILLIS = 1000;

  private final Log log;
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final List<Worker> workers = new ArrayList<>();

  private record Worker(Thread thread, CompletableFuture<Boolean> ended) {}

  public JournalWorkers(Log log) {
    this.log = log;
  }

  /** Registers the consumers, which must precede the server's first write, and starts them. */
  public void start(
      StorageAdapter storage, List<ConsumerSetting> consumers, @Nullable ServerObserver observer) {
    if (consumers.isEmpty()) {
      return;
    }
    for (ConsumerSetting setting : consumers) {
      Administration.of(storage).journal().register(setting.name(), setting.maxLag());
    }
    JournalStorage journal = storage.journal().orElseThrow();
    for (ConsumerSetting setting : consumers) {
      JournalConsumer consumer = setting.consumer();
      if (consumer != null) {
        ConsumerLoop loop = new ConsumerLoop(journal, setting.name(), consumer, log);
        repeat("ulda-journal-" + setting.name(), loop::step);
      }
    }
    if (observer != null) {
      repeat("ulda-journal", () -> reportLags(journal, observer));
    }
  }

  /** Begins no further delivery. The result completes when those under way have ended. */
  public CompletableFuture<?> shutdown() {
    stopping.countDown();
    return CompletableFuture.allOf(
        workers.stream().map(Worker::ended).toArray(CompletableFuture<?>[]::new));
  }

  /** Interrupts the deliveries that are under way. Their entries will come again. */
  public void shutdownNow() {
    CompletableFuture<Boolean> ended = shutdown().thenApply(all -> true);
    workers.forEach(worker -> worker.thread().interrupt());
    if (!ended.completeOnTimeout(false, INTERRUPTED_MILLIS, MILLISECONDS).join()) {
      log.warn("Stopping: a journal consumer ignores its interrupt, and is left behind");
    }
  }

  private long reportLags(JournalStorage journal, ServerObserver observer) {
    try {
      observer.journalMeasured(journal.lags());
    } catch (Throwable failure) {
      log.failure("Measuring the journal's lag", failure);
    }
    return LAG_INTERVAL_MILLIS;
  }

  /** Runs a step, and pauses for as many milliseconds as it returns, until the server stops. */
  private void repeat(String name, LongSupplier step) {
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              while (stopping.getCount() > 0) {
                pause(step.getAsLong());
              }
              ended.complete(true);
            },
            name);
    thread.setDaemon(true);
    workers.add(new Worker(thread, ended));
    thread.start();
  }

  private void pause(long millis) {
    // A consumer may leave its thread interrupted, which must neither end it nor skip its pause.
    Thread.interrupted();
    try {
      boolean unused = stopping.await(millis, MILLISECONDS);
    } catch (InterruptedException stopped) {
      // The caller looks at the latch.
    }
  }
}
