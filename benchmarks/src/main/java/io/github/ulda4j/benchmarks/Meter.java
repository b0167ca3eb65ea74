package io.github.ulda4j.benchmarks;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Arrays;
import java.util.function.Consumer;

/** Repeats operations back to back, and counts and times them. */
final class Meter {
  private final Loop loop;
  private final int pauseMillis;
  private int[] micros = new int[1 << 16];
  private int samples;
  private long operations;
  private int running;
  private boolean stopping;

  Meter(Loop loop, int pauseMillis) {
    this.loop = loop;
    this.pauseMillis = pauseMillis;
  }

  /** Repeats a round until {@link #stop}. Each round counts as that many operations. */
  void repeat(int weight, Consumer<Runnable> round) {
    repeat(weight, Runnable::run, round);
  }

  /** Like {@link #repeat(int, Consumer)}, with a preparation that is not timed. */
  void repeat(int weight, Consumer<Runnable> prepare, Consumer<Runnable> round) {
    if (stopping) {
      return;
    }
    running++;
    prepare.accept(
        () -> {
          long start = System.nanoTime();
          round.accept(
              () -> {
                running--;
                record(weight, System.nanoTime() - start);
                if (pauseMillis == 0) {
                  repeat(weight, prepare, round);
                } else {
                  loop.after(pauseMillis, () -> repeat(weight, prepare, round));
                }
              });
        });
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
}
