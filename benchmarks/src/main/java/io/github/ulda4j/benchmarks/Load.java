package io.github.ulda4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;

/**
 * Runs one {@link Plan} and prints its figures as a line of JSON. The load is a closed loop, and
 * any refusal, lost notification or wrong byte fails the run.
 */
public final class Load {
  private Load() {}

  /** Takes {@code --name value} pairs, named like the components of {@link Plan}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Plan plan = Plan.parse(args);
    Loop loop = new Loop();
    Meter meter = new Meter(loop, plan);
    Workloads workloads = new Workloads(plan, loop, meter);
    List<Long> heap = new ArrayList<>();
    sampleHeap(plan, heap);
    workloads.start();
    run(loop, plan, plan.background() ? 0 : plan.warmup());

    meter.reset();
    long cpuBefore = cpuMicros(plan);
    long start = System.nanoTime();
    if (plan.background()) {
      runUntilInputEnds(loop);
    } else {
      int step = plan.heapEvery() == 0 ? plan.seconds() : plan.heapEvery();
      for (int elapsed = 0; elapsed < plan.seconds(); elapsed += step) {
        run(loop, plan, step);
        sampleHeap(plan, heap);
      }
    }
    double seconds = (System.nanoTime() - start) / 1e9 / plan.turns();
    long operations = meter.operations();
    double cpu = (cpuMicros(plan) - cpuBefore) / (double) Math.max(1, operations);

    // The latencies include the operations that were still under way, which may be the slowest.
    meter.stop();
    if (plan.turns() > 1) {
      // What follows would take from the turns of those that are still measuring.
      runUntilInputEnds(loop);
    }
    int[] micros = meter.sortedMicros();
    workloads.verify();
    System.out.printf(
        Locale.ROOT,
        "{\"opsPerSecond\":%.2f,\"p50Micros\":%d,\"p99Micros\":%d,\"maxMicros\":%d,\"serverCpuMicrosPerOp\":%.1f,\"liveHeapBytes\":%s}%n",
        operations / seconds,
        percentile(micros, 0.5),
        percentile(micros, 0.99),
        percentile(micros, 1),
        cpu,
        heap);
  }

  private static void run(Loop loop, Plan plan, int seconds) throws InterruptedException {
    if (plan.turns() == 1) {
      loop.runFor(seconds);
    } else {
      loop.runInTurns(seconds, plan.turn(), plan.turns());
    }
  }

  private static void runUntilInputEnds(Loop loop) {
    System.out.println("waiting");
    CompletableFuture<Boolean> ended =
        CompletableFuture.supplyAsync(new Scanner(System.in, UTF_8)::hasNext);
    while (!ended.isDone()) {
      loop.runFor(1);
    }
  }

  private static int percentile(int[] sorted, double rank) {
    return sorted.length == 0 ? 0 : sorted[(int) (rank * (sorted.length - 1))];
  }

  private static long cpuMicros(Plan plan) {
    return ProcessHandle.of(plan.pid())
            .flatMap(server -> server.info().totalCpuDuration())
            .orElse(Duration.ZERO)
            .toNanos()
        / 1000;
  }

  /** The histogram follows a full collection, and ends with the total of bytes. */
  private static void sampleHeap(Plan plan, List<Long> samples) throws IOException {
    if (plan.heapEvery() > 0) {
      String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
      Process histogram =
          new ProcessBuilder(jcmd, Integer.toString(plan.pid()), "GC.class_histogram").start();
      String text = new String(histogram.getInputStream().readAllBytes(), UTF_8).strip();
      samples.add(Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)));
    }
  }
}
