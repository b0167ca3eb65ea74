package io.github.ulda4j.simulation;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.internal.concurrency.Disk;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.router.Router;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** One server's threads and timers, as events of the {@link World}. A crash ends them all. */
final class Threads implements Environment {
  /** The threads that are allowed to block. */
  enum Kind {
    PLUGIN,
    STORAGE,
    SPOOL
  }

  private final World world;
  private final List<Runnable> timers = new ArrayList<>();
  private final Disk disk;
  private Object lock;
  private Kind running;
  private int workers;
  private boolean killed;

  /** The disk may be null. */
  Threads(World world, Disk disk) {
    this.world = world;
    this.disk = disk;
  }

  /** Finds the monitor that a thread holds while it has this router's lock. */
  void watch(Router router) throws ReflectiveOperationException {
    Field field = Router.class.getDeclaredField("lock");
    field.setAccessible(true);
    lock = field.get(router);
  }

  void checkUnlocked() {
    world.check(!Thread.holdsLock(lock), Rule.PLUGINS_RUN_WITHOUT_THE_LOCK, "a call inside");
  }

  void checkOn(Kind kind) {
    checkUnlocked();
    world.check(running == kind, Rule.PLUGINS_RUN_WITHOUT_THE_LOCK, "the wrong thread");
  }

  void checkMayBlockOnFiles() {
    checkOn(running == Kind.STORAGE ? Kind.STORAGE : Kind.SPOOL);
  }

  void runOnFiles(Runnable task) {
    world.soon(on(Kind.SPOOL, task));
  }

  @Override
  public int processors() {
    return world.scenario.processors;
  }

  @Override
  public Disk disk() {
    return disk;
  }

  void kill() {
    killed = true;
    timers.forEach(Runnable::run);
  }

  @Override
  public long nanoTime() {
    // The origin is arbitrary. This one makes the clock overflow early in each run.
    return Long.MAX_VALUE - MILLISECONDS.toNanos(10) + world.now();
  }

  @Override
  public Runnable schedule(long delayNanos, Runnable task) {
    Runnable cancel = world.after(delayNanos, on(null, task));
    timers.add(cancel);
    // A timer that is about to fire may already be past cancelling.
    return delayNanos < SECONDS.toNanos(1) && world.dice.oneIn(2) ? () -> {} : cancel;
  }

  @Override
  public void runPlugin(Object caller, Runnable task) {
    world.soon(on(Kind.PLUGIN, task));
  }

  @Override
  public void runStorageWorker(BooleanSupplier step) {
    if (world.strikes(Fault.NO_STORAGE_THREAD)) {
      throw new Injected();
    }
    workers++;
    world.check(
        workers <= world.scenario.storageConcurrency, Rule.STORAGE_IS_CALLED_AS_AGREED, "a worker");
    continueWorker(step);
  }

  private void continueWorker(BooleanSupplier step) {
    world.soon(
        on(
            Kind.STORAGE,
            () -> {
              workers--;
              if (step.getAsBoolean()) {
                workers++;
                continueWorker(step);
              }
            }));
  }

  @Override
  public void randomBytes(byte[] bytes) {
    world.dice.fill(bytes);
  }

  private Runnable on(Kind kind, Runnable task) {
    return () -> {
      if (!killed) {
        running = kind;
        task.run();
        running = null;
      }
    };
  }
}
