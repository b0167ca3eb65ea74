package io.github.ulda4j.postgres.internal.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.write.Fence;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ResourceIds;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A feed's row in {@code ulda_members}, and its position in the log. While the row's lease lasts,
 * the log is kept for the feed, and while the row says "watching", writers log their commits.
 *
 * <p>Each joining has a new ID, and each renewal has a higher beat. So a row that is there with all
 * its beats has been there all along, and the database has not been set back to before the last
 * renewal. A failover may lose less than that, but it begins a new generation, which has no
 * members.
 *
 * <p>Only the thread that has the {@link Feed}'s lock changes this object.
 */
public final class Membership {
  private static final long NOBODY = 0;
  private static final String JOIN = "CALL @schema@.ulda_join(NULL, NULL, NULL, ?, ?, ?, ?, ?)";
  private static final String RENEW =
      "CALL @schema@.ulda_renew(NULL, NULL, NULL, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  private static final String SWEEP = "CALL @schema@.ulda_sweep(?, ?)";
  private static final String WAS_SET_BACK =
      """
      SELECT WHERE @schema@.ulda_current_generation() IS DISTINCT FROM ?
        OR EXISTS (SELECT FROM @schema@.ulda_members m WHERE m.id = ? AND m.beats < ?)""";

  private final int lockSpace;
  private final Fence fence;
  private final Settings settings;
  private final ChangeFeed.Listener listener;
  private final Lag lag;
  private volatile long id = NOBODY;
  private volatile Position position = Position.at("");
  private String generation = "";

  /** The position up to which the log may be swept. It trails behind a pending deletion. */
  private String finished = "";

  private long beatsSent;
  private long beatsConfirmed;
  private long renewedAt;

  Membership(int lockSpace, Fence fence, Settings settings, ChangeFeed.Listener listener, Lag lag) {
    this.lockSpace = lockSpace;
    this.fence = fence;
    this.settings = settings;
    this.listener = listener;
    this.lag = lag;
  }

  /** Removes the members whose leases have ended, and deletes what all the others have read. */
  public static void sweep(Database database) {
    database.run(lease -> lease.execute(SWEEP, database.binding().lockSpace(), NOBODY));
  }

  boolean hasJoined() {
    return id != NOBODY;
  }

  long id() {
    return id;
  }

  long beats() {
    return beatsConfirmed;
  }

  Position position() {
    return position;
  }

  void moveTo(Position next) {
    position = next;
  }

  /**
   * Takes a new row at the end of the log, in place of any earlier one. Returns whether a principal
   * may have been revoked while the feed was not listening.
   */
  boolean join(Lease lease) throws SQLException {
    long newId = ResourceIds.random();
    return lease.queryRow(
        JOIN,
        row -> {
          finished = row.getString(1);
          position = Position.at(finished);
          generation = row.getString(2);
          beatsConfirmed = 0;
          id = newId;
          Long millisSinceRevocation = row.getObject(3, Long.class);
          return millisSinceRevocation != null && millisSinceRevocation <= lag.get().toMillis();
        },
        lockSpace,
        id,
        newId,
        fence.server(),
        settings.patience().toMillis());
  }

  boolean isRenewalDue() {
    return System.nanoTime() - renewedAt >= settings.upkeepInterval().toNanos();
  }

  /** Renews the lease, and returns false if it has been lost. */
  boolean renew(Lease lease, boolean watching) throws SQLException {
    return renew(lease, watching, null);
  }

  /**
   * Renews the lease, and skips to the end of the log, of which it reports only the revocations.
   */
  boolean renewAndSkip(Lease lease, boolean watching) throws SQLException {
    return renew(lease, watching, position.snapshot());
  }

  /** Returns whether the database is known to have failed over, or to be a copy or a restore. */
  boolean wasSetBack(Lease lease) throws SQLException {
    return lease.query(WAS_SET_BACK, ResultSet::next, generation, id, beatsConfirmed);
  }

  void leave(Database database, Duration limit) {
    if (hasJoined()) {
      database.run(limit, lease -> lease.execute(SWEEP, lockSpace, id));
      id = NOBODY;
    }
  }

  private boolean renew(Lease lease, boolean watching, @Nullable String skipFrom)
      throws SQLException {
    renewedAt = System.nanoTime();
    if (!listener.hasPendingDeletion()) {
      finished = position.snapshot();
    }
    // A member that reads too slowly gets ever shorter leases, so the log cannot grow without end.
    Duration term = skipFrom == null ? settings.patience().minus(lag.get()) : settings.patience();
    return lease.queryRow(
        RENEW,
        this::takeRenewal,
        lockSpace,
        id,
        beatsConfirmed,
        ++beatsSent,
        fence.epoch(),
        term.toMillis(),
        watching,
        finished,
        skipFrom);
  }

  private boolean takeRenewal(ResultSet row) throws SQLException {
    if (!row.getBoolean(1)) {
      return false;
    }
    beatsConfirmed = beatsSent;
    if (row.getBoolean(4)) {
      listener.recordsExpired();
    }
    String skippedTo = row.getString(2);
    if (skippedTo != null) {
      for (byte[] name : (byte[][]) row.getArray(3).getArray()) {
        listener.revoked(new String(name, UTF_8));
      }
      position = Position.at(skippedTo);
    }
    return true;
  }
}
