package io.github.ulda4j.internal.concurrency;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Time stands still here unless a test moves it, so no outcome depends on the machine's speed. */
class PluginWorkersTest {
  private final Clock clock = new Clock();
  private final ExecutorService pool = Executors.newCachedThreadPool();
  private final AtomicInteger started = new AtomicInteger();
  private final AtomicInteger blocked = new AtomicInteger();
  private final AtomicInteger done = new AtomicInteger();
  private final CompletableFuture<Void> gate = new CompletableFuture<>();
  private final Queue<Runnable> notYetStarted = new ArrayDeque<>();

  @AfterEach
  void stop() {
    gate.complete(null);
    pool.shutdown();
  }

  @Test
  void quickCallsShareOneWorker() {
    PluginWorkers workers = new PluginWorkers(clock, notYetStarted::add, 512);

    IntStream.range(0, 100).forEach(caller -> workers.run(caller, done::incrementAndGet));

    assertThat(notYetStarted).hasSize(1);
    notYetStarted.remove().run();
    assertThat(done).hasValue(100);
  }

  @Test
  void callersTakeTurnsSoThatOnesManyQuickCallsDelayNoOther() {
    PluginWorkers workers = new PluginWorkers(clock, notYetStarted::add, 512);
    List<String> order = new ArrayList<>();
    IntStream.range(0, 500).forEach(i -> workers.run("watchers", () -> order.add("watcher " + i)));
    workers.run("writer", () -> order.add("writer"));

    notYetStarted.remove().run();

    assertThat(order).hasSize(501).startsWith("watcher 0", "writer", "watcher 1", "watcher 2");
  }

  @Test
  void afterSlowCallsEachGetsAWorkerUntilTheyAreQuickAgain() {
    PluginWorkers workers = new PluginWorkers(clock, notYetStarted::add, 512);
    runAll(workers, 20, () -> clock.now.addAndGet(MILLISECONDS.toNanos(1)));

    assertThat(runAll(workers, 100, () -> {})).isEqualTo(100);
    assertThat(runAll(workers, 100, () -> {})).isOne();
  }

  @Test
  void callsThatBlockDelayNoOthersAndStayWithinTheLimit() {
    PluginWorkers workers = new PluginWorkers(clock, pool, 64);
    IntStream.range(0, 63).forEach(caller -> workers.run(caller, this::block));

    workers.run("another", done::incrementAndGet);
    awaitWhileTimePasses(() -> done.get() == 1);
    IntStream.range(100, 200).forEach(caller -> workers.run(caller, this::block));
    awaitWhileTimePasses(() -> blocked.get() == 64);
    clock.tick();

    assertThat(blocked).hasValue(64);
    gate.complete(null);
    awaitWhileTimePasses(() -> blocked.get() == 163);
  }

  @Test
  void aFewCallersCannotTakeEveryThreadAndStillFinish() throws InterruptedException {
    PluginWorkers workers = new PluginWorkers(clock, pool, 64);
    IntStream.range(0, 400).forEach(call -> workers.run(call % 4, this::block));

    workers.run("another", done::incrementAndGet);
    awaitWhileTimePasses(() -> done.get() == 1 && blocked.get() >= 32);

    assertThat(blocked).hasValue(32);
    gate.complete(null);
    workers.awaitIdle(Long.MAX_VALUE / 2);
    assertThat(blocked).hasValue(400);
  }

  @Test
  void aCallWhoseThreadDidNotStartRunsLater() {
    Executor failingOnce =
        task -> {
          if (started.getAndIncrement() == 0) {
            throw new OutOfMemoryError("unable to create a native thread");
          }
          pool.execute(task);
        };

    new PluginWorkers(clock, failingOnce, 4).run("caller", done::incrementAndGet);

    awaitWhileTimePasses(() -> done.get() == 1);
  }

  /** Returns how many workers that many calls started. */
  private int runAll(PluginWorkers workers, int calls, Runnable task) {
    IntStream.range(0, calls).forEach(caller -> workers.run(caller, task));
    int count = notYetStarted.size();
    while (!notYetStarted.isEmpty()) {
      notYetStarted.remove().run();
    }
    return count;
  }

  private void block() {
    blocked.incrementAndGet();
    gate.join();
  }

  private void awaitWhileTimePasses(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(2))
        .until(
            () -> {
              clock.tick();
              return condition.call();
            });
  }

  private static final class Clock implements Environment {
    final AtomicLong now = new AtomicLong();
    private final Queue<Runnable> alarms = new ConcurrentLinkedQueue<>();

    void tick() {
      now.addAndGet(MILLISECONDS.toNanos(10));
      for (int due = alarms.size(); due > 0; due--) {
        alarms.remove().run();
      }
    }

    @Override
    public long nanoTime() {
      return now.get();
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
      alarms.add(task);
      return () -> alarms.remove(task);
    }

    @Override
    public void runPlugin(Object caller, Runnable task) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void runStorageWorker(BooleanSupplier step) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void randomBytes(byte[] bytes) {
      throw new UnsupportedOperationException();
    }
  }
}
