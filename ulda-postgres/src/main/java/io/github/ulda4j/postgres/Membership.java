package io.github.ulda4j.postgres;

import io.github.ulda4j.storage.ResourceIds;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;

/**
 * A feed's row in {@code ulda_members}. While it exists, writers log their commits for it.
 *
 * <p>Each joining has a new ID, and each renewal counts a beat. So a row that is there with all its
 * beats has been there all along, and the database has not been set back to before the last one. A
 * failover may lose less than a beat, so a member also notes the line of history that it joined.
 */
final class Membership {
  private static final long NOBODY = 0;
  private static final String JOIN = "CALL @schema@.ulda_join(?, ?, ?, ?)";
  private static final String RENEW = "CALL @schema@.ulda_renew(?, ?, ?)";
  private static final String HISTORY_CHANGED =
      """
      SELECT WHERE @schema@.ulda_history() <> ?
        OR EXISTS (SELECT FROM @schema@.ulda_members m WHERE m.id = ? AND m.beats < ?)""";
  private static final String SWEEP = "CALL @schema@.ulda_sweep(?, ?)";

  private final Database database;
  private final Fence fence;
  private final PostgresOptions options;
  private volatile long id = NOBODY;
  private String history = "";
  private long beats;
  private long renewedAt;

  Membership(Database database, Fence fence, PostgresOptions options) {
    this.database = database;
    this.fence = fence;
    this.options = options;
  }

  /** Expels the members that are silent or far behind, and deletes what has been read. */
  static void sweep(Database database) {
    database.run(lease -> lease.execute(SWEEP, database.binding().lockSpace(), NOBODY));
  }

  long id() {
    return id;
  }

  String history() {
    return history;
  }

  long beats() {
    return beats;
  }

  /** Takes a new row. Every commit after this returns is logged for it. */
  void join() {
    leave(options.timeout());
    id = ResourceIds.random();
    beats = 0;
    database.run(
        options.patience(),
        lease -> {
          history = Replica.history(lease);
          lease.execute(JOIN, id, fence.server(), fence.epoch(), options.patience().toMillis());
          // A write abandoned just now found no row in which to raise the epoch.
          renew(lease);
          // These may have looked for members before the row was there.
          fence.awaitRunningWrites(lease, options.patience());
        });
  }

  /** Returns whether the database is known to have been set back, or to have failed over. */
  boolean historyChanged(Lease lease) throws SQLException {
    return lease.query(HISTORY_CHANGED, ResultSet::next, history, id, beats);
  }

  void renewIfDue(Lease lease) throws SQLException {
    if (System.nanoTime() - renewedAt >= options.upkeepInterval().toNanos()) {
      renew(lease);
    }
  }

  void leave(Duration limit) {
    if (id != NOBODY) {
      database.run(limit, lease -> lease.execute(SWEEP, database.binding().lockSpace(), id));
      id = NOBODY;
    }
  }

  /** If the row is gone, this changes nothing, and the next poll finds out. */
  private void renew(Lease lease) throws SQLException {
    renewedAt = System.nanoTime();
    beats = Math.max(beats, lease.queryRow(RENEW, row -> row.getLong(1), id, fence.epoch(), beats));
  }
}
