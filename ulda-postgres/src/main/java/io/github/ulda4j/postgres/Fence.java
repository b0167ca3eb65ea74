package io.github.ulda4j.postgres;

import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageException;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a write whose outcome is unknown from committing unnoticed later.
 *
 * <p>Each write holds an advisory lock with a key of its own, and carries this server's epoch. To
 * settle an abandoned write, the epoch is raised in the database, and then whichever backend holds
 * that lock is ended. If the statement is still on its way and runs after all, its epoch is out of
 * date, so it is logged for this server like another server's commit. No call starts until every
 * abandoned write is settled.
 */
final class Fence {
  private static final Logger LOG = LoggerFactory.getLogger(Fence.class);

  private static final String RUNNING =
      """
      SELECT pid, classid::bigint << 32 | objid::bigint AS call FROM pg_locks
      WHERE locktype = 'advisory' AND objsubid = 1 AND classid::bigint = ?
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""";
  private static final String ALL_CALLS = "SELECT ARRAY(SELECT call FROM (" + RUNNING + ") r)";
  private static final String AMONG = " FROM (" + RUNNING + ") r WHERE call = ANY (?)";
  private static final String RAISE_EPOCH = "CALL @schema@.ulda_fence(?, ?)";

  /** A write, which hands {@code call} to its routine as the key to lock. */
  interface Write<T> {
    T run(Lease lease, long call) throws SQLException;
  }

  private final Database database;
  private final long lockSpace;
  private final long server = ResourceIds.random();
  private final AtomicLong epoch = new AtomicLong();
  private final Set<Long> abandoned = ConcurrentHashMap.newKeySet();

  Fence(Database database) {
    this.database = database;
    lockSpace = database.dialect().lockSpace();
  }

  long server() {
    return server;
  }

  long epoch() {
    return epoch.get();
  }

  <T> T write(Write<T> write) {
    settle();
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
        abandon(call);
      }
    }
  }

  /** Returns once no abandoned write is running, or throws that the storage is unavailable. */
  void settle() {
    if (abandoned.isEmpty()) {
      return;
    }
    Set<Long> settling = Set.copyOf(abandoned);
    long[] calls = settling.stream().mapToLong(Long::longValue).toArray();
    try {
      database.run(
          lease -> {
            lease.execute(RAISE_EPOCH, server, epoch());
            lease.awaitNoRow("SELECT pg_terminate_backend(pid)" + AMONG, lockSpace, calls);
          });
    } catch (StorageException e) {
      throw StorageException.unavailable("an earlier write is unsettled: " + e.getMessage());
    }
    abandoned.removeAll(settling);
  }

  /** Waits, without holding anyone up, for the writes that any server is running right now. */
  void awaitRunningWrites(Lease lease) throws SQLException {
    long[] calls = lease.queryRow(ALL_CALLS, row -> SqlArrays.longs(row, 1), lockSpace);
    lease.awaitNoRow("SELECT pid" + AMONG, lockSpace, calls);
  }

  private void abandon(long call) {
    epoch.incrementAndGet();
    abandoned.add(call);
    try {
      settle();
    } catch (StorageException e) {
      LOG.debug("Left for the next call: {}", e.getMessage());
    }
  }
}
