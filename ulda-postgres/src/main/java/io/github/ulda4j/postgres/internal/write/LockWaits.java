package io.github.ulda4j.postgres.internal.write;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.storage.StorageException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps a write that waits for a locked row from holding up other writes.
 *
 * <p>A group waits only briefly for a row that someone else has locked. It is then rolled back, and
 * the server runs its commands one by one. A single command waits its full time, but only half the
 * connections do that at once. The others wait outside the database, and try again now and then.
 */
final class LockWaits {
  private static final long LEAST_WAIT_NANOS = MILLISECONDS.toNanos(10);
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

  /** A {@link Fence.Write} that hands its routine a value of {@code lock_timeout} too. */
  interface Write<T> {
    T run(Lease lease, long call, String lockTimeout) throws SQLException;
  }

  private final Fence fence;
  private final long fullWaitNanos;
  private final Semaphore places;

  /** A moving average of a group's duration. Waiting that long for another group is normal. */
  private final AtomicLong usualNanos = new AtomicLong();

  LockWaits(Fence fence, Settings settings) {
    this.fence = fence;
    fullWaitNanos = settings.waitTimeout().toNanos();
    places = new Semaphore(Math.max(1, settings.connections() / 2));
  }

  /**
   * Runs a write that changes these resources.
   *
   * @param shared whether it is for several commands, of which some may need none of a locked row
   */
  <T> T write(long[] ids, boolean shared, Write<T> write) {
    long start = System.nanoTime();
    if (shared) {
      Optional<T> result = tryBriefly(ids, write);
      if (result.isPresent()) {
        usualNanos.accumulateAndGet(
            System.nanoTime() - start, (usual, took) -> usual + (took - usual) / 8);
        return result.get();
      }
      // If only other servers' writes hold the lock, they end soon, and splitting the group would
      // just make more writes that compete with them.
      if (isLockedFromOutside()) {
        throw StorageException.rolledBack("PostgreSQL: a row is locked, so a group is split");
      }
    }
    return waitInFull(ids, write, start + fullWaitNanos);
  }

  private <T> T waitInFull(long[] ids, Write<T> write, long deadline) {
    for (long pause = 0; !takePlace(pause); pause = PAUSE_NANOS) {
      if (deadline - System.nanoTime() <= briefNanos()) {
        return run(ids, write, deadline - System.nanoTime());
      }
      Optional<T> result = tryBriefly(ids, write);
      if (result.isPresent()) {
        return result.get();
      }
    }
    try {
      return run(ids, write, deadline - System.nanoTime());
    } finally {
      places.release();
    }
  }

  private <T> T run(long[] ids, Write<T> write, long waitNanos) {
    return fence.write(ids, (lease, call) -> write.run(lease, call, lockTimeout(waitNanos)));
  }

  /** Returns nothing if the write met a lock, and was undone. */
  private <T> Optional<T> tryBriefly(long[] ids, Write<T> write) {
    return run(
        ids,
        (lease, call, lockTimeout) -> {
          try {
            return Optional.of(write.run(lease, call, lockTimeout));
          } catch (SQLException e) {
            if (Failures.state(e).equals(Failures.LOCK_TIMEOUT)) {
              return Optional.empty();
            }
            throw e;
          }
        },
        briefNanos());
  }

  /** If the check fails, this says yes. Its exception could be taken for the write's own. */
  private boolean isLockedFromOutside() {
    try {
      return fence.hasOutsider();
    } catch (StorageException e) {
      return true;
    }
  }

  private boolean takePlace(long withinNanos) {
    try {
      return places.tryAcquire() || places.tryAcquire(withinNanos, NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw StorageException.unavailable("the wait for a locked row was interrupted");
    }
  }

  private long briefNanos() {
    return Math.min(fullWaitNanos, LEAST_WAIT_NANOS + 3 * usualNanos.get());
  }

  /** Rounds up, since zero would mean no limit. */
  private static String lockTimeout(long nanos) {
    return Long.toString(NANOSECONDS.toMillis(Math.max(0, nanos)) + 1);
  }
}
