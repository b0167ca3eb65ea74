package io.github.ulda4j.postgres.internal.write;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.connection.SqlArrays;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a write whose outcome is unknown from committing unnoticed later.
 *
 * <p>Each write holds an advisory lock with a key of its own, and carries this server's epoch. To
 * settle an abandoned write, the epoch is raised in the database, and then whichever backend holds
 * that lock is ended. If the statement is still on its way and runs after all, its epoch is out of
 * date, so the feed reports it to this server like another server's commit. Until a write is
 * settled, no call may touch its resources.
 */
public final class Fence {
  private static final Logger LOG = LoggerFactory.getLogger(Fence.class);

  /** How long settling waits for a backend to end, before it leaves that to a later attempt. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private static final String RUNNING =
      """
      SELECT pid, classid::bigint << 32 | objid::bigint AS call FROM pg_locks
      WHERE locktype = 'advisory' AND objsubid = 1 AND classid::bigint = ?
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""";
  private static final String ALL_CALLS = "SELECT ARRAY(SELECT call FROM (" + RUNNING + ") r)";
  private static final String AMONG = " FROM (" + RUNNING + ") r WHERE call = ANY (?)";
  private static final String RAISE_EPOCH = "CALL @schema@.ulda_fence(?, ?)";

  /** It looks twice, because pg_locks can show a write that is just ending as an outsider. */
  private static final String OUTSIDERS =
      "SELECT @schema@.ulda_outsiders(?) INTERSECT SELECT @schema@.ulda_outsiders(?)";

  /** A write, which hands {@code call} to its routine as the key to lock. */
  public interface Write<T> {
    T run(Lease lease, long call) throws SQLException;
  }

  private final Database database;
  private final Replica replica;
  private final long lockSpace;
  private final long server = ResourceIds.random();
  private final AtomicLong epoch = new AtomicLong();
  private final AtomicBoolean warnedOfPrivilege = new AtomicBoolean();

  /** The sorted IDs of each unsettled write, by its call. */
  private final Map<Long, long[]> abandoned = new ConcurrentHashMap<>();

  public Fence(Database database, Replica replica) {
    this.database = database;
    this.replica = replica;
    lockSpace = database.binding().lockSpace();
  }

  public long server() {
    return server;
  }

  public long epoch() {
    return epoch.get();
  }

  /** Runs a write that changes these resources. */
  public <T> T write(long[] ids, Write<T> write) {
    replica.requirePresent();
    long call = lockSpace << 32 | Integer.toUnsignedLong(ThreadLocalRandom.current().nextInt());
    boolean known = false;
    try {
      T result = database.call(lease -> write.run(lease, call));
      known = true;
      return result;
    } catch (StorageException e) {
      known = e.kind() != StorageException.Kind.UNKNOWN;
      throw e;
    } finally {
      if (!known) {
        abandon(call, ids);
      }
    }
  }

  /**
   * Throws if an abandoned write may still change one of these resources, because the feed would
   * not report that commit to this server.
   *
   * @param shared whether several commands may share the call, and should then run one by one
   */
  public void requireSettled(long[] ids, boolean shared) {
    if (isUnsettled(ids)) {
      settle();
    }
    if (isUnsettled(ids)) {
      String message = "an earlier write to the same record has not ended yet";
      throw shared ? StorageException.rolledBack(message) : StorageException.unavailable(message);
    }
  }

  /** Ends the abandoned writes, as far as it can. */
  public void settle() {
    long[] calls = abandoned.keySet().stream().mapToLong(Long::longValue).toArray();
    if (calls.length == 0) {
      return;
    }
    try {
      // Ending a backend that waits for the replica would reveal its commit.
      replica.probe();
      long[] running = database.call(lease -> end(lease, calls));
      Arrays.stream(calls)
          .filter(call -> Arrays.stream(running).noneMatch(other -> other == call))
          .forEach(abandoned::remove);
    } catch (StorageException e) {
      LOG.debug("A write stays unsettled: {}", e.getMessage());
    }
  }

  /** Returns whether anything but a server's write may hold locks on records or on usage. */
  boolean hasOutsider() {
    return database.call(
        lease -> lease.query(OUTSIDERS, ResultSet::next, (int) lockSpace, (int) lockSpace));
  }

  private void abandon(long call, long[] ids) {
    epoch.incrementAndGet();
    abandoned.put(call, Arrays.stream(ids).sorted().toArray());
    // A forced stop interrupts the call, and relies on the write having ended when it returns.
    boolean interrupted = Thread.interrupted();
    settle();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean isUnsettled(long[] ids) {
    for (long[] written : abandoned.values()) {
      if (Arrays.stream(ids).anyMatch(id -> Arrays.binarySearch(written, id) >= 0)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the calls that are running afterwards. */
  private long[] end(Lease lease, long[] calls) throws SQLException {
    lease.execute(RAISE_EPOCH, server, epoch());
    if (terminate(lease, calls)) {
      lease.awaitNoRow(GRACE, "SELECT pid" + AMONG, lockSpace, calls);
    }
    return runningCalls(lease);
  }

  /** Returns false if the user may not end backends, which must then end by themselves. */
  private boolean terminate(Lease lease, long[] calls) throws SQLException {
    try {
      return lease.transaction(
          "READ COMMITTED",
          transaction -> {
            // A backend belongs to the user who logged in, whatever role it has set since.
            transaction.script("SET LOCAL ROLE NONE");
            transaction.execute("SELECT pg_terminate_backend(pid)" + AMONG, lockSpace, calls);
            return true;
          });
    } catch (SQLException e) {
      if (!Failures.state(e).equals(Failures.INSUFFICIENT_PRIVILEGE)) {
        throw e;
      }
      if (!warnedOfPrivilege.getAndSet(true)) {
        LOG.warn(
            "The user may not call pg_terminate_backend, so the records of a write that timed out"
                + " are unavailable until it ends by itself");
      }
      return false;
    }
  }

  private long[] runningCalls(Lease lease) throws SQLException {
    return lease.queryRow(ALL_CALLS, row -> SqlArrays.longs(row, 1), lockSpace);
  }
}
