package io.github.ulda4j.benchmarks;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The generator's one thread, so that the server and not the generator is the bottleneck. */
final class Loop {
  private static final long PATIENCE = SECONDS.toNanos(120);

  private static final long TURN_MILLIS = 200;

  private record Timer(long due, Runnable task) {}

  final Selector selector;
  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingLong(Timer::due));

  Loop() throws IOException {
    selector = Selector.open();
  }

  /** Returns a callback that runs the task when it has been called that many times. */
  static Runnable afterCalls(int calls, Runnable task) {
    AtomicInteger awaited = new AtomicInteger(calls);
    return () -> {
      if (awaited.decrementAndGet() == 0) {
        task.run();
      }
    };
  }

  void after(long delay, TimeUnit unit, Runnable task) {
    timers.add(new Timer(System.nanoTime() + unit.toNanos(delay), task));
  }

  /** Starts something that calls back when it is done, and runs until then. */
  void await(Consumer<Runnable> work) {
    AtomicBoolean done = new AtomicBoolean();
    work.accept(() -> done.set(true));
    runUntil(done::get);
  }

  void runUntil(BooleanSupplier done) {
    long deadline = System.nanoTime() + PATIENCE;
    while (!done.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("no reply in two minutes");
      }
      turn();
    }
  }

  void runFor(int seconds) {
    long end = System.nanoTime() + SECONDS.toNanos(seconds);
    while (System.nanoTime() - end < 0) {
      turn();
    }
  }

  /**
   * Runs for that long in all, but only in every {@code turns}th fifth of a second by the clock.
   */
  void runInTurns(int seconds, int turn, int turns) throws InterruptedException {
    long round = TURN_MILLIS * turns;
    for (long i = 0; i < SECONDS.toMillis(seconds) / TURN_MILLIS; i++) {
      long start = Math.floorDiv(System.currentTimeMillis(), round) * round + turn * TURN_MILLIS;
      start += System.currentTimeMillis() > start ? round : 0;
      Thread.sleep(Math.max(0, start - System.currentTimeMillis()));
      while (System.currentTimeMillis() < start + TURN_MILLIS) {
        turn();
      }
    }
  }

  private void turn() {
    try {
      selector.select(Loop::onReady, timers.isEmpty() ? 20 : 1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    while (!timers.isEmpty() && System.nanoTime() - timers.element().due >= 0) {
      timers.remove().task.run();
    }
  }

  private static void onReady(SelectionKey key) {
    ((Pipe) key.attachment()).onReady();
  }
}
