package io.github.ulda4j.postgres;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Every thread of one adapter, so that closing it can wait for them all. */
final class Threads implements ThreadFactory {
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();
  private final ExecutorService workers = Executors.newCachedThreadPool(this);

  /** One thread keeps time while the other is in the database, sweeping. */
  private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(2, this);

  @Override
  public Thread newThread(Runnable task) {
    threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
    Thread thread = new Thread(task, "ulda-postgres-" + count.incrementAndGet());
    thread.setDaemon(true);
    threads.add(thread);
    return thread;
  }

  Future<?> submit(Runnable task) {
    return workers.submit(task);
  }

  void execute(Runnable task) {
    workers.execute(task);
  }

  Future<?> every(Duration interval, Runnable task) {
    return timer.scheduleWithFixedDelay(task, interval.toNanos(), interval.toNanos(), NANOSECONDS);
  }

  /** Interrupts the tasks, and waits up to {@code limit} for the threads to end. */
  void stop(Duration limit) {
    timer.shutdownNow();
    workers.shutdownNow();
    long deadline = System.nanoTime() + limit.toNanos();
    threads.forEach(thread -> join(thread, Duration.ofNanos(deadline - System.nanoTime())));
  }

  static void join(Thread thread, Duration limit) {
    try {
      NANOSECONDS.timedJoin(thread, limit.toNanos());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
