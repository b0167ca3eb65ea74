package io.github.ulda4j.simulation.crowd;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.internal.concurrency.Environment;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;

/** The clock, the threads and the chance of one run, as events on one thread. */
final class Timeline implements Environment {
  private static final int MAX_EVENTS = 2_000_000;

  private record Event(long time, int number, Runnable task) {}

  final SplittableRandom random;
  private final NavigableSet<Event> events =
      new TreeSet<>(Comparator.comparingLong(Event::time).thenComparingInt(Event::number));
  private long now;
  private int scheduled;
  private long storageNanos;
  private long storageStuckUntil;

  Timeline(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Both ends are included. */
  int between(int lowest, int highest) {
    return random.nextInt(lowest, highest + 1);
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  void within(int millis, Runnable task) {
    schedule(random.nextLong(MILLISECONDS.toNanos(millis)), task);
  }

  /** Makes each storage call take that long, and lets none end before the given time. */
  void slowStorage(long callNanos, long stuckUntil) {
    storageNanos = callNanos;
    storageStuckUntil = stuckUntil;
  }

  /** Runs every event, and the check after each. A timer that is left behind never lets it end. */
  void run(Runnable check) {
    while (!events.isEmpty()) {
      Event event = events.pollFirst();
      now = event.time;
      event.task.run();
      check.run();
      if (scheduled > MAX_EVENTS) {
        throw new AssertionError("the run does not end");
      }
    }
  }

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public Runnable schedule(long delayNanos, Runnable task) {
    Event event = new Event(now + Math.max(0, delayNanos), scheduled++, task);
    events.add(event);
    return () -> events.remove(event);
  }

  @Override
  public void runPlugin(Object caller, Runnable task) {
    within(1, task);
  }

  @Override
  public void runStorageWorker(BooleanSupplier step) {
    schedule(
        Math.max(storageNanos, storageStuckUntil - now),
        () -> {
          if (step.getAsBoolean()) {
            runStorageWorker(step);
          }
        });
  }

  @Override
  public int processors() {
    return 2;
  }

  @Override
  public void randomBytes(byte[] bytes) {
    random.nextBytes(bytes);
  }
}
