package io.github.ulda4j.jetty.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.settings.Settings;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The real clock, and the threads that a server owns. */
final class Threads implements Environment {
  private static final int STOP_MILLIS = 1000;

  private final SecureRandom random = new SecureRandom();
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, named("ulda-timer"));
  private final ExecutorService storage = Executors.newCachedThreadPool(named("ulda-storage"));
  private final QueuedThreadPool plugins;

  /** Apart from the plugins, so that a stuck login holds up no command. */
  final ThreadPoolExecutor admissions;

  Threads(Settings settings) {
    timer.setRemoveOnCancelPolicy(true);
    // A command that outlives a forced stop may still set an alarm.
    timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    int most = (int) settings.limit(Limit.PLUGIN_THREADS);
    admissions =
        new ThreadPoolExecutor(
            most,
            most,
            1,
            SECONDS,
            new LinkedBlockingQueue<>(),
            named("ulda-admission"),
            new ThreadPoolExecutor.DiscardPolicy());
    admissions.allowCoreThreadTimeOut(true);
    plugins = new QueuedThreadPool(most, 0);
    plugins.setName("ulda-plugin");
    plugins.setReservedThreads(0);
    plugins.setStopTimeout(STOP_MILLIS);
    LifeCycle.start(plugins);
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public Runnable schedule(long delayNanos, Runnable task) {
    Future<?> scheduled = timer.schedule(task, delayNanos, NANOSECONDS);
    return () -> scheduled.cancel(false);
  }

  @Override
  public void runPlugin(Runnable task) {
    plugins.execute(task);
  }

  @Override
  public void runStorageWorker(BooleanSupplier step) {
    storage.execute(
        () -> {
          boolean more = true;
          while (more) {
            more = step.getAsBoolean();
          }
        });
  }

  /** Runs a storage call that belongs to no command. */
  void runStorageCall(Runnable call) {
    storage.execute(call);
  }

  @Override
  public void randomBytes(byte[] bytes) {
    random.nextBytes(bytes);
  }

  /**
   * Interrupts the storage calls that still run, and waits until they have ended, since one that
   * was left behind could commit later. An adapter bounds its calls, so this wait has no limit.
   *
   * @param onDelay is run now and then while a call holds out
   * @return whether this thread was interrupted meanwhile
   */
  boolean endStorageCalls(Runnable onDelay) {
    storage.shutdownNow();
    boolean interrupted = false;
    while (!storage.isTerminated()) {
      try {
        if (!storage.awaitTermination(STOP_MILLIS, MILLISECONDS)) {
          onDelay.run();
        }
      } catch (InterruptedException interruption) {
        interrupted = true;
      }
    }
    return interrupted;
  }

  /** Interrupts whatever still runs, and waits a moment for it to end. */
  void stop() throws InterruptedException {
    timer.shutdownNow();
    storage.shutdownNow();
    admissions.shutdownNow();
    try {
      for (ExecutorService threads : List.of(timer, storage, admissions)) {
        threads.awaitTermination(STOP_MILLIS, MILLISECONDS);
      }
    } finally {
      // Last, so that the access policy still hears how the interrupted writes ended.
      LifeCycle.stop(plugins);
    }
  }

  private static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return task -> new Thread(task, name + "-" + count.incrementAndGet());
  }
}
