package io.github.ulda4j.postgres.internal.feed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.connection.SqlArrays;
import io.github.ulda4j.postgres.internal.read.ChunkedReader;
import io.github.ulda4j.postgres.internal.write.WriteBuffer;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Resource;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the change log from a {@link Position}, a slice at a time, and reports it to a listener.
 * Reading writes nothing. The file log.sql explains why no commit is passed over.
 */
final class ChangeLog {
  private static final long SLICE_BYTES = 4 << 20;
  private static final String REASSIGNED = "reassigned";
  private static final String REVOKED = "revoked";
  private static final String POLL = "SELECT * FROM @schema@.ulda_poll(?, ?, ?, ?, ?, ?, ?, ?)";
  private static final String PIECES = "SELECT * FROM @schema@.ulda_log_pieces(?, ?, ?, ?)";

  /**
   * A row of the log. The versions are those that were replaced. A row with a notice has no
   * batches.
   */
  record Row(
      long xid,
      int[] batchSizes,
      long[] ids,
      long[] versions,
      int[] witnessSizes,
      int[] payloadSizes,
      @Nullable String notice,
      byte @Nullable [] name) {
    static Row read(ResultSet row) throws SQLException {
      return new Row(
          row.getLong("xid"),
          SqlArrays.ints(row, 2),
          SqlArrays.longs(row, 3),
          SqlArrays.longs(row, 4),
          SqlArrays.ints(row, 5),
          SqlArrays.ints(row, 6),
          row.getString("notice"),
          row.getBytes("name"));
    }
  }

  /**
   * The result of one poll.
   *
   * @param end where the next slice begins
   * @param behind the age of the row at that place, which is zero at the end of the log
   */
  record Slice(List<Row> rows, Position end, Duration behind) {}

  private final Membership member;
  private final Replica replica;
  private final ChangeFeed.Listener listener;
  private long lastWatchedAt = System.nanoTime() - Duration.ofDays(1).toNanos();

  ChangeLog(Membership member, Replica replica, ChangeFeed.Listener listener) {
    this.member = member;
    this.replica = replica;
    this.listener = listener;
  }

  /** Reports the next slice and returns it, or returns nothing if the member has lost its lease. */
  Optional<Slice> reportNext(Lease lease, Position from) throws SQLException {
    Optional<Slice> slice =
        lease.query(
            POLL,
            rows -> slice(rows, from),
            member.id(),
            member.beats(),
            from.snapshot(),
            from.target(),
            from.seq(),
            SLICE_BYTES,
            replica.snapshot(),
            replica.mayWait());
    return slice.isPresent() && report(lease, slice.get().rows()) ? slice : Optional.empty();
  }

  /** Returns how long ago it last met a change to a record that this server watches. */
  Duration sinceWatchedChange() {
    return Lag.since(lastWatchedAt);
  }

  private static Optional<Slice> slice(ResultSet result, Position from) throws SQLException {
    List<Row> rows = new ArrayList<>();
    while (result.next()) {
      String target = result.getString("target");
      if (target != null) {
        Position end = from.toward(target, result.getObject("seq", Long.class));
        return Optional.of(
            new Slice(rows, end, Duration.ofMillis(result.getLong("behind_millis"))));
      }
      rows.add(Row.read(result));
    }
    return Optional.empty();
  }

  /** Returns false, and reports nothing, if a row was swept before its payloads were loaded. */
  private boolean report(Lease lease, List<Row> rows) throws SQLException {
    if (rows.isEmpty()) {
      return true;
    }
    long[] ids = rows.stream().flatMapToLong(row -> Arrays.stream(row.ids())).toArray();
    long[] watched = Arrays.stream(listener.watched(ids)).sorted().toArray();
    if (watched.length > 0) {
      lastWatchedAt = System.nanoTime();
    }
    ChunkedReader chunks = new ChunkedReader(PIECES);
    List<Runnable> reports = new ArrayList<>();
    for (Row row : rows) {
      if (REASSIGNED.equals(row.notice())) {
        reports.add(() -> listener.reassigned(row.ids()));
      } else if (REVOKED.equals(row.notice())) {
        reports.add(() -> listener.revoked(new String(requireNonNull(row.name()), UTF_8)));
      } else {
        watchedBatches(row, watched, chunks)
            .forEach(batch -> reports.add(() -> listener.committed(batch)));
      }
    }
    if (!chunks.load(lease)) {
      return false;
    }
    reports.forEach(Runnable::run);
    return true;
  }

  private static List<List<Change>> watchedBatches(
      Row commit, long[] watched, ChunkedReader chunks) {
    List<List<Change>> batches = new ArrayList<>();
    int entry = 0;
    for (int batchSize : commit.batchSizes()) {
      List<Change> batch = new ArrayList<>();
      for (int end = entry + batchSize; entry < end; entry++) {
        if (Arrays.binarySearch(watched, commit.ids()[entry]) >= 0) {
          batch.add(change(commit, entry, chunks));
        }
      }
      if (!batch.isEmpty()) {
        batches.add(batch);
      }
    }
    return batches;
  }

  private static Change change(Row commit, int entry, ChunkedReader chunks) {
    long id = commit.ids()[entry];
    long version = commit.versions()[entry] + 1;
    int payloadSize = commit.payloadSizes()[entry];
    if (payloadSize == WriteBuffer.DELETED) {
      return new Change.Deleted(id, version);
    }
    byte[] witness = chunks.request(0, commit.witnessSizes()[entry], commit.xid(), id);
    byte[] payload = chunks.request(witness.length, payloadSize, commit.xid(), id);
    return new Change.Updated(new Resource(id, witness, payload, version));
  }
}
