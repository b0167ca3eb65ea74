package io.github.ulda4j.postgres.internal.connection;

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
import java.util.concurrent.locks.Lock;

/** Every thread of one adapter, so that closing it can wait for them all. */
public final class Threads implements ThreadFactory {
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();
  private final ExecutorService workers = Executors.newCachedThreadPool(this);

  /** It has two threads, so that deadlines are kept while the upkeep waits for the database. */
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

  public void execute(Runnable task) {
    workers.execute(task);
  }

  public Future<?> every(Duration interval, Runnable task) {
    return timer.scheduleWithFixedDelay(task, interval.toNanos(), interval.toNanos(), NANOSECONDS);
  }

  /** Interrupts the tasks, and waits up to {@code limit} for the threads to end. */
  public void stop(Duration limit) {
    timer.shutdownNow();
    workers.shutdownNow();
    long deadline = System.nanoTime() + limit.toNanos();
    threads.forEach(thread -> join(thread, Duration.ofNanos(deadline - System.nanoTime())));
  }

  /** Returns false if the lock is not free in time, or if the thread is interrupted. */
  public static boolean tryLock(Lock lock, Duration limit) {
    try {
      return lock.tryLock(limit.toNanos(), NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  public static void join(Thread thread, Duration limit) {
    try {
      NANOSECONDS.timedJoin(thread, limit.toNanos());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
