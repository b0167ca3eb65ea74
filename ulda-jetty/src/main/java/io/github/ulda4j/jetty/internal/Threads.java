package io.github.ulda4j.jetty.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.concurrency.Disk;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.PluginWorkers;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.transport.AdmissionQueue;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The real clock, and the threads and files that a server owns. */
final class Threads implements Environment {
  private static final int STOP_MILLIS = 1000;
  private static final int SPOOL_THREADS = 4;

  private final SecureRandom random = new SecureRandom();
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, named("ulda-timer"));
  private final ExecutorService storage = Executors.newCachedThreadPool(named("ulda-storage"));
  private final ExecutorService pluginThreads = Executors.newCachedThreadPool(named("ulda-plugin"));
  private final ExecutorService spoolThreads =
      Executors.newFixedThreadPool(SPOOL_THREADS, named("ulda-spool"));
  private final @Nullable SpoolDirectory spool;
  private final PluginWorkers plugins;
  private final @Nullable Executor hostExecutor;

  /** Apart from the plugins' threads, so that a stuck login holds up no command. */
  private final ExecutorService ownAdmissions =
      Executors.newCachedThreadPool(named("ulda-admission"));

  final AdmissionQueue admissions;

  /** The two pools of our own start no thread if the host has an executor. */
  Threads(Settings settings, @Nullable Executor hostExecutor) {
    timer.setRemoveOnCancelPolicy(true);
    // A command that outlives a forced stop may still set an alarm.
    timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    int most = (int) settings.limit(Limit.PLUGIN_THREADS);
    admissions = new AdmissionQueue(requireNonNullElse(hostExecutor, ownAdmissions), most);
    plugins = new PluginWorkers(this, pluginThreads, most);
    this.hostExecutor = hostExecutor;
    Path named = settings.spoolDirectory();
    spool =
        named == null
            ? SpoolDirectory.openDefault(spoolThreads)
            : SpoolDirectory.open(named, spoolThreads);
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
  public void runPlugin(Object caller, Runnable task) {
    if (hostExecutor != null) {
      hostExecutor.execute(task);
    } else if (pluginThreads.isShutdown()) {
      throw new RejectedExecutionException("the server has stopped");
    } else {
      plugins.run(caller, task);
    }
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
  public @Nullable Disk disk() {
    return spool;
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
    List<ExecutorService> pools =
        List.of(timer, storage, ownAdmissions, pluginThreads, spoolThreads);
    try {
      // The access policy is still to hear how the interrupted writes ended.
      plugins.awaitIdle(MILLISECONDS.toNanos(STOP_MILLIS));
    } finally {
      pools.forEach(ExecutorService::shutdownNow);
    }
    for (ExecutorService threads : pools) {
      threads.awaitTermination(STOP_MILLIS, MILLISECONDS);
    }
    if (spool != null) {
      spool.closeAll();
    }
  }

  private static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return task -> new Thread(task, name + "-" + count.incrementAndGet());
  }
}
