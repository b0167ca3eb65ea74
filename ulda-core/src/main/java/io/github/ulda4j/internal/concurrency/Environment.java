package io.github.ulda4j.internal.concurrency;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The clock, threads, disk and randomness of a server. A simulation supplies seeded ones. */
public interface Environment {
  long nanoTime();

  /** Runs a short task after a delay, and returns what cancels it. */
  Runnable schedule(long delayNanos, Runnable task);

  /** Runs a host's code, which may block. Threads are shared fairly among callers. */
  void runPlugin(Object caller, Runnable task);

  /** On another thread, calls {@code step}, which may block, until it returns false. */
  void runStorageWorker(BooleanSupplier step);

  default int processors() {
    return Runtime.getRuntime().availableProcessors();
  }

  /** Returns where temporary files go, or null if there is no such place. */
  default @Nullable Disk disk() {
    return null;
  }

  /** Fills the array with unguessable bytes. */
  void randomBytes(byte[] bytes);
}
