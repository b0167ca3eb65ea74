package io.github.ulda4j.benchmarks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** Repeats operations at the plan's pace, and counts and times them. */
final class Meter {
  private final Loop loop;
  private final long pause;
  private final long interval;
  private int[] micros = new int[1 << 16];
  private int samples;
  private long operations;
  private int running;
  private boolean stopping;

  Meter(Loop loop, Plan plan) {
    this.loop = loop;
    this.pause = MILLISECONDS.toNanos(plan.pause());
    this.interval = MILLISECONDS.toNanos(plan.interval());
  }

  /** Repeats a round until {@link #stop}. Each round counts as that many operations. */
  void repeat(int weight, Consumer<Runnable> round) {
    repeat(weight, Runnable::run, round);
  }

  /** Like {@link #repeat(int, Consumer)}, with a preparation that is not timed. */
  void repeat(int weight, Consumer<Runnable> prepare, Consumer<Runnable> round) {
    // Clients on a schedule begin at different moments, so that they do not queue for each other.
    long offset = ThreadLocalRandom.current().nextLong(interval + 1);
    new Series(weight, prepare, round).runAfter(offset);
  }

  void reset() {
    samples = 0;
    operations = 0;
  }

  long operations() {
    return operations;
  }

  int[] sortedMicros() {
    return Arrays.stream(micros, 0, samples).sorted().toArray();
  }

  void stop() {
    stopping = true;
    loop.runUntil(() -> running == 0);
  }

  private void record(int weight, long nanos) {
    if (samples == micros.length) {
      micros = Arrays.copyOf(micros, 2 * samples);
    }
    micros[samples++] = (int) NANOSECONDS.toMicros(nanos);
    operations += weight;
  }

  /** Rounds that follow each other. */
  private final class Series {
    private final int weight;
    private final Consumer<Runnable> prepare;
    private final Consumer<Runnable> round;

    Series(int weight, Consumer<Runnable> prepare, Consumer<Runnable> round) {
      this.weight = weight;
      this.prepare = prepare;
      this.round = round;
    }

    /**
     * A negative wait means that the round is overdue. That time counts toward its latency, or else
     * a stall would show in one sample and leave the p99 untouched.
     */
    void runAfter(long wait) {
      if (wait > 0) {
        loop.after(wait, NANOSECONDS, () -> runAfter(0));
      } else if (!stopping) {
        running++;
        prepare.accept(() -> time(System.nanoTime() + wait));
      }
    }

    private void time(long start) {
      round.accept(
          () -> {
            running--;
            long latency = System.nanoTime() - start;
            record(weight, latency);
            runAfter(interval == 0 ? pause : interval - latency);
          });
    }
  }
}
