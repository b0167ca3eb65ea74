package io.github.ulda4j.internal.runtime;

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
 * The one serialised section that guards the pipeline's state.
 *
 * <p>A step that runs here never blocks, hashes, writes to a socket or calls a plugin. It asks for
 * such work with {@link #outside}, and the thread that entered the section does that work once it
 * has left. Steps do not nest: one that is started from another runs after it, so no step finds
 * state half changed, and a long chain of commands needs no deep stack.
 */
public final class Section {
  private final Environment environment;
  private final Log log;
  private final Queue<Runnable> steps = new ArrayDeque<>();
  private List<Runnable> effects = new ArrayList<>();

  /** Written under the lock. Another thread may see a stale value, but never itself. */
  private @Nullable Thread occupant;

  public Section(Environment environment, Log log) {
    this.environment = environment;
    this.log = log;
  }

  /** Runs a step: now if called from outside, or else after the current step. */
  public void run(Runnable step) {
    if (isInside()) {
      steps.add(step);
      return;
    }
    List<Runnable> due = List.of();
    synchronized (this) {
      occupant = Thread.currentThread();
      try {
        for (Runnable next = step; next != null; next = steps.poll()) {
          contain(next);
        }
        if (!effects.isEmpty()) {
          due = effects;
          effects = new ArrayList<>();
        }
      } finally {
        occupant = null;
      }
    }
    for (Runnable effect : due) {
      contain(effect);
    }
  }

  /** Enters from outside, runs a step and returns its result. */
  public <T> T call(Supplier<T> step) {
    AtomicReference<T> result = new AtomicReference<>();
    run(() -> result.setPlain(step.get()));
    return requireNonNull(result.getPlain());
  }

  /** Runs work on this thread, as soon as it is outside the section. */
  public void outside(Runnable effect) {
    if (isInside()) {
      effects.add(effect);
    } else {
      contain(effect);
    }
  }

  /** Runs work outside, on the executor, and then one of the two steps. */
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
    outside(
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

  private boolean isInside() {
    return occupant == Thread.currentThread();
  }

  private void contain(Runnable work) {
    try {
      work.run();
    } catch (Throwable failure) {
      outside(() -> log.failure("The server", failure));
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
      cancelled = true;
      unschedule.run();
    }
  }
}
