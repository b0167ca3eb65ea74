package io.github.ulda4j.jetty.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The CONNECTs that wait for the host's policy. They wait here and not in the executor, so that a
 * client who leaves takes its own along, even while the policy is stuck.
 */
public final class AdmissionQueue {
  private final Executor executor;
  private final long maxWorkers;

  @GuardedBy("this")
  private final Set<Runnable> waiting = new LinkedHashSet<>();

  @GuardedBy("this")
  private int workers;

  public AdmissionQueue(Executor executor, long maxWorkers) {
    this.executor = executor;
    this.maxWorkers = maxWorkers;
  }

  /** Returns false if the executor has refused, so that the task will never run. */
  boolean add(Runnable task) {
    synchronized (this) {
      waiting.add(task);
      if (workers == maxWorkers) {
        return true;
      }
      workers++;
    }
    try {
      executor.execute(this::work);
      return true;
    } catch (RejectedExecutionException full) {
      synchronized (this) {
        workers--;
        return !waiting.remove(task);
      }
    }
  }

  /** Drops a task that has not begun. */
  synchronized void remove(Runnable task) {
    waiting.remove(task);
  }

  private void work() {
    for (Runnable task = next(); task != null; task = next()) {
      task.run();
    }
  }

  private synchronized @Nullable Runnable next() {
    Iterator<Runnable> oldestFirst = waiting.iterator();
    if (!oldestFirst.hasNext()) {
      workers--;
      return null;
    }
    Runnable task = oldestFirst.next();
    oldestFirst.remove();
    return task;
  }
}
