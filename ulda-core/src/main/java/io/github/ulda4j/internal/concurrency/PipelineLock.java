package io.github.ulda4j.internal.concurrency;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one lock that guards the pipeline's state.
 *
 * <p>A step that runs under it never blocks, hashes, writes to a socket or calls a plugin. The step
 * asks for such work with {@link #afterUnlock}, and the thread that took the lock does that work
 * once it has released it. Steps do not nest: one that is started from another runs after it, so no
 * step finds state half changed, and a long chain of commands needs no deep stack.
 *
 * <p>A compiler cannot follow a lambda into this lock. So guarded classes assert {@link #isHeld}
 * where they are entered, and every test and simulation checks it.
 */
public final class PipelineLock {
  private final Environment environment;
  private final Log log;
  private final Queue<Runnable> steps = new ArrayDeque<>();
  private List<Runnable> effects = new ArrayList<>();

  /** Written under the lock. Another thread may see a stale value, but never itself. */
  private @Nullable Thread holder;

  public PipelineLock(Environment environment, Log log) {
    this.environment = environment;
    this.log = log;
  }

  /** Runs a step: now if this thread does not hold the lock, or else after the current step. */
  public void run(Runnable step) {
    if (isHeld()) {
      steps.add(step);
      return;
    }
    List<Runnable> due = List.of();
    synchronized (this) {
      holder = Thread.currentThread();
      try {
        for (Runnable next = step; next != null; next = steps.poll()) {
          contain(next);
        }
        if (!effects.isEmpty()) {
          due = effects;
          effects = new ArrayList<>();
        }
      } finally {
        holder = null;
      }
    }
    for (Runnable effect : due) {
      contain(effect);
    }
  }

  /** Takes the lock, which this thread must not hold yet, runs a step and returns its result. */
  public <T> T call(Supplier<T> step) {
    assert !isHeld();
    AtomicReference<T> result = new AtomicReference<>();
    run(() -> result.setPlain(step.get()));
    return requireNonNull(result.getPlain());
  }

  /** Runs work on this thread, as soon as it has released the lock. */
  public void afterUnlock(Runnable effect) {
    if (isHeld()) {
      effects.add(effect);
    } else {
      contain(effect);
    }
  }

  /**
   * Runs part of this step now, but leaves what it asks of {@link #afterUnlock} to another thread.
   * Once that is done, {@code next} runs as a step.
   */
  public void handOffEffects(Runnable part, Runnable next) {
    assert isHeld();
    int from = effects.size();
    part.run();
    List<Runnable> added = effects.subList(from, effects.size());
    List<Runnable> due = List.copyOf(added);
    added.clear();
    Runnable work =
        () -> {
          due.forEach(this::contain);
          run(next);
        };
    afterUnlock(
        () -> {
          try {
            environment.runStorageWorker(
                () -> {
                  work.run();
                  return false;
                });
          } catch (Throwable noThread) {
            work.run();
          }
        });
  }

  /** Runs work without the lock, on the executor, and then one of the two steps. */
  public <T> void offload(
      Executor executor, Callable<T> work, Consumer<T> onResult, Consumer<Throwable> onFailure) {
    Runnable task =
        () -> {
          try {
            T result = work.call();
            run(() -> onResult.accept(result));
          } catch (Throwable failure) {
            run(() -> onFailure.accept(failure));
          }
        };
    afterUnlock(
        () -> {
          try {
            executor.execute(task);
          } catch (Throwable rejection) {
            run(() -> onFailure.accept(rejection));
          }
        });
  }

  /** Runs a step after a delay, unless another step cancels it first. */
  public Alarm after(long delayNanos, Runnable step) {
    return new Alarm(delayNanos, step);
  }

  public Environment environment() {
    return environment;
  }

  public long now() {
    return environment.nanoTime();
  }

  /** Whether this thread holds the lock. */
  public boolean isHeld() {
    return holder == Thread.currentThread();
  }

  private void contain(Runnable work) {
    try {
      work.run();
    } catch (Throwable failure) {
      afterUnlock(() -> log.failure("The server", failure));
    }
  }

  /** A delayed step. */
  public final class Alarm {
    private final Runnable unschedule;
    private boolean cancelled;

    private Alarm(long delayNanos, Runnable step) {
      Runnable ring =
          () -> {
            if (!cancelled) {
              step.run();
            }
          };
      unschedule = environment.schedule(delayNanos, () -> run(ring));
    }

    public void cancel() {
      assert isHeld();
      cancelled = true;
      unschedule.run();
    }
  }
}
