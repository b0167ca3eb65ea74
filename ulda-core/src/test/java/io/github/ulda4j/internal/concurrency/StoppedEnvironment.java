package io.github.ulda4j.internal.concurrency;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Nothing runs here, and no time passes, until a test rings the timers. */
public class StoppedEnvironment implements Environment {
  private final List<Runnable> timers = new ArrayList<>();

  /** Runs the timers that are set, whatever their delays. */
  public void ringTimers() {
    List<Runnable> due = List.copyOf(timers);
    timers.clear();
    due.forEach(Runnable::run);
  }

  /** Returns how many timers are set. */
  public int timers() {
    return timers.size();
  }

  @Override
  public long nanoTime() {
    return 0;
  }

  @Override
  public Runnable schedule(long delayNanos, Runnable task) {
    timers.add(task);
    return () -> timers.remove(task);
  }

  @Override
  public void runPlugin(Object caller, Runnable task) {}

  @Override
  public void runStorageWorker(BooleanSupplier step) {}

  @Override
  public void randomBytes(byte[] bytes) {}
}
