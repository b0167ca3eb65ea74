package io.github.ulda4j.postgres.internal.connection;

import io.github.ulda4j.storage.StorageException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the synchronous replica is known to have, if the database requires one.
 *
 * <p>PostgreSQL commits locally, and then hides the commit while it waits for the replica. A
 * cancelled wait, an ended backend or a restart reveals it early. If a client saw it then and a
 * failover lost it, its witness would be a write credential. So nothing that is read counts until
 * the replica has it:
 *
 * <ul>
 *   <li>A {@linkplain #probe probe} is an empty commit. Once it returns, the replica has all that
 *       was in its snapshot.
 *   <li>Each read takes that snapshot along. If it meets a newer row, or misses one, it ends in an
 *       empty commit of its own.
 *   <li>While the replica is missing, such reads and all writes are refused. Each would leave a
 *       backend waiting, until the database had no connection left.
 * </ul>
 */
public final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final String PROBE = "SELECT @schema@.ulda_probe_replica(?, ?)";
  private static final String HISTORY = "SELECT @schema@.ulda_history()";
  private static final String EMPTY_SNAPSHOT = "1:1:";

  private final Database database;
  private final Duration timeout;

  /** This server's key is negative, so it differs from those of the migration and the sweep. */
  private final int lockKey = ThreadLocalRandom.current().nextInt(Integer.MIN_VALUE, 0);

  private final Lock probing = new ReentrantLock(true);
  private volatile String snapshot = EMPTY_SNAPSHOT;
  private volatile boolean missing;
  private volatile long lastNeededAt = System.nanoTime() - Duration.ofDays(7).toNanos();

  public Replica(Database database, Duration timeout) {
    this.database = database;
    this.timeout = timeout;
  }

  /** Returns a name that changes with each failover and restore. */
  private static String history(Lease lease) throws SQLException {
    return lease.queryRow(HISTORY, row -> row.getString(1));
  }

  /** Returns the transactions that the replica has for certain, as a {@code pg_snapshot}. */
  public String snapshot() {
    return snapshot;
  }

  /** Returns whether a call may wait for the replica. */
  public boolean mayWait() {
    lastNeededAt = System.nanoTime();
    return !missing;
  }

  /** Returns how long ago the last read, write or poll was, since each of them asks this object. */
  public Duration idleTime() {
    return Duration.ofNanos(System.nanoTime() - lastNeededAt);
  }

  public boolean isMissing() {
    return missing;
  }

  /** Refuses a write that could only wait in vain. */
  public void requirePresent() {
    if (!mayWait()) {
      probe();
    }
  }

  /** Returns once an empty commit has succeeded, or throws that the storage is unavailable. */
  public void probe() {
    if (!Threads.tryLock(probing, timeout)) {
      throw StorageException.unavailable(
          "writes cannot commit: PostgreSQL does not answer in time");
    }
    try {
      snapshot = database.call(timeout, this::commit);
      if (missing) {
        missing = false;
        LOG.info("The synchronous replica is back");
      }
    } catch (StorageException e) {
      throw StorageException.unavailable("writes cannot commit: " + e.getMessage());
    } finally {
      probing.unlock();
    }
  }

  /**
   * Returns once the replica has all that an open transaction sees. That takes a second connection,
   * which must not have reached another primary.
   */
  public void confirmSnapshotOf(Lease transaction) throws SQLException {
    probe();
    if (!database.call(Replica::history).equals(history(transaction))) {
      throw StorageException.unavailable("PostgreSQL has just failed over");
    }
  }

  private String commit(Lease lease) throws SQLException {
    try {
      return lease.queryRow(
          PROBE, row -> row.getString(1), database.binding().lockSpace(), lockKey);
    } catch (SQLException e) {
      if (!missing && Failures.isAboutReplica(e)) {
        missing = true;
        LOG.warn("The synchronous replica does not answer, so writes are refused until it does");
      }
      throw e;
    }
  }
}
