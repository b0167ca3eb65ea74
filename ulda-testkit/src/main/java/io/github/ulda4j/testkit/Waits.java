package io.github.ulda4j.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waiting for conditions and for other threads. */
final class Waits {
  /** Long enough that only a hang runs into it. */
  static final Duration PATIENCE = Duration.ofSeconds(30);

  /** What one of several threads does. */
  interface Task<T> {
    T run(int thread) throws Exception;
  }

  private Waits() {}

  /** Returns whether the condition came to hold in time. */
  static boolean until(Duration patience, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > patience.toNanos()
          || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(500_000);
    }
    return true;
  }

  /** Starts the threads together and returns their results, or throws the first failure. */
  static <T> List<T> together(int threads, Task<T> task) throws Exception {
    ExecutorService executor = Executors.newFixedThreadPool(threads);
    try {
      CompletionService<T> finished = new ExecutorCompletionService<>(executor);
      CyclicBarrier start = new CyclicBarrier(threads);
      for (int i = 0; i < threads; i++) {
        finished.submit(() -> task.run(start.await()));
      }
      List<T> results = new ArrayList<>();
      while (results.size() < threads) {
        results.add(finished.take().get());
      }
      return results;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e;
    } finally {
      executor.shutdownNow();
      executor.awaitTermination(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }
  }
}
