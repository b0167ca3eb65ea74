package io.github.ulda4j.postgres.internal.feed;

import io.github.ulda4j.postgres.internal.connection.Lease;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;

/**
 * The writes that looked for watchers just before this server got its first one. They may have left
 * their commits out of the log, so the new watcher must read after they have ended.
 *
 * <p>They have only their commits left to do, which is usually quick. But one that waits for a
 * missing replica must not stop all reads. So after a while the reads go ahead, and the watchers
 * are disconnected once the write has ended.
 */
final class UnloggedWrites {
  private static final Duration GRACE = Duration.ofSeconds(2);
  private static final String ALL = "SELECT ARRAY(SELECT @schema@.ulda_decided_writes(?))";
  private static final String AMONG =
      "SELECT FROM @schema@.ulda_decided_writes(?) w WHERE w = ANY (?)";

  private final int lockSpace;
  private String[] stillRunning = {};

  UnloggedWrites(int lockSpace) {
    this.lockSpace = lockSpace;
  }

  /** Call this once the member's row says that it has watchers. */
  void await(Lease lease) throws SQLException {
    lease.allow(GRACE);
    String[] writes = lease.queryRow(ALL, row -> (String[]) row.getArray(1).getArray(), lockSpace);
    boolean ended = writes.length == 0 || lease.awaitNoRow(GRACE, AMONG, lockSpace, writes);
    stillRunning = ended ? new String[0] : writes;
  }

  /** Returns true, once, when the writes that {@link #await} gave up on have ended. */
  boolean haveEndedLate(Lease lease) throws SQLException {
    if (stillRunning.length == 0 || lease.query(AMONG, ResultSet::next, lockSpace, stillRunning)) {
      return false;
    }
    stillRunning = new String[0];
    return true;
  }
}
