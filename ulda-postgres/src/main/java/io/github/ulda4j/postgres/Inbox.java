package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.util.Objects.requireNonNull;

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
 * Reads the commits that were logged for one member, oldest first.
 *
 * <p>A commit stays in the inbox until it has been reported, so there is no cursor that a slow
 * transaction could fall behind, or that a crash could invalidate by reusing transaction IDs.
 */
final class Inbox {
  private static final long SLICE_BYTES = 4 << 20;

  /** The payload size of an entry that was logged without its data, since it was muted. */
  private static final int MUTED = -2;

  private static final String REASSIGNED = "reassigned";
  private static final String REVOKED = "revoked";
  private static final String POLL = "SELECT * FROM @schema@.ulda_poll(?, ?, ?, ?, ?, ?)";
  private static final String PIECES = "SELECT * FROM @schema@.ulda_log_pieces(?, ?, ?)";
  private static final String ACKNOWLEDGE = "CALL @schema@.ulda_acknowledge(?, ?)";
  private static final String LAG =
      """
      SELECT (1e6 * extract(epoch FROM greatest(interval '0', clock_timestamp()
        - (SELECT min(i.logged_at) FROM @schema@.ulda_inbox i WHERE i.member = m.id
           AND i.seq >= (SELECT log_floor FROM @schema@.ulda_schema)))))::bigint
      FROM @schema@.ulda_members m WHERE m.id = ? AND m.beats >= ?""";

  /** Where a member stands after a poll. */
  enum Status {
    /** Its row is gone or history has changed, so it may have missed commits. */
    EXPELLED,
    /** More commits may be waiting. */
    BEHIND,
    /** It has read everything. */
    CURRENT,
    /** It has read everything, and there is no other member. */
    ALONE
  }

  /**
   * A row of the log, without its payloads. The versions are those that were replaced. A row with a
   * notice has no batches.
   */
  private record Commit(
      long seq,
      int[] batchSizes,
      long[] ids,
      long[] versions,
      int[] witnessSizes,
      int[] payloadSizes,
      @Nullable String notice,
      byte @Nullable [] name) {}

  private record Slice(Status status, List<Commit> commits) {}

  private Inbox() {}

  /** Reports the next slice to {@code listener}, and removes it from the inbox. */
  static Status deliver(
      Lease lease,
      Membership member,
      Replica replica,
      MutedRecords muted,
      ChangeFeed.Listener listener)
      throws SQLException {
    Slice slice =
        lease.query(
            POLL,
            Inbox::slice,
            member.id(),
            member.beats(),
            SLICE_BYTES,
            member.history(),
            replica.snapshot(),
            replica.mayWait());
    List<Commit> commits = slice.commits();
    if (commits.isEmpty()) {
      return slice.status();
    }
    long[] ids = commits.stream().flatMapToLong(c -> Arrays.stream(c.ids())).distinct().toArray();
    long[] watched = Arrays.stream(listener.watched(ids)).sorted().toArray();
    ChunkedReader chunks = new ChunkedReader(PIECES);
    List<Runnable> reports = new ArrayList<>();
    for (Commit commit : commits) {
      if (REASSIGNED.equals(commit.notice())) {
        reports.add(() -> listener.reassigned(commit.ids()));
      } else if (REVOKED.equals(commit.notice())) {
        reports.add(() -> listener.revoked(new String(requireNonNull(commit.name()), UTF_8)));
      } else {
        watchedBatches(commit, watched, chunks)
            .forEach(batch -> reports.add(() -> listener.committed(batch)));
      }
    }
    if (!chunks.load(lease)) {
      return Status.EXPELLED;
    }
    reports.forEach(Runnable::run);
    lease.execute(ACKNOWLEDGE, member.id(), commits.stream().mapToLong(Commit::seq).toArray());
    muted.muteBusy(
        lease, Arrays.stream(ids).filter(id -> Arrays.binarySearch(watched, id) < 0).toArray());
    return slice.status();
  }

  /** Returns the age of the oldest commit still waiting, or nothing if the member is expelled. */
  static Optional<Duration> lag(Lease lease, Membership member) throws SQLException {
    return lease.query(
        LAG,
        row -> row.next() ? Optional.of(Duration.of(row.getLong(1), MICROS)) : Optional.empty(),
        member.id(),
        member.beats());
  }

  private static Slice slice(ResultSet rows) throws SQLException {
    Status status = Status.EXPELLED;
    List<Commit> commits = new ArrayList<>();
    while (rows.next()) {
      Status whenCurrent = rows.getBoolean(1) ? Status.ALONE : Status.CURRENT;
      status = rows.getBoolean(2) ? Status.BEHIND : whenCurrent;
      long seq = rows.getLong(3);
      if (!rows.wasNull()) {
        commits.add(
            new Commit(
                seq,
                SqlArrays.ints(rows, 4),
                SqlArrays.longs(rows, 5),
                SqlArrays.longs(rows, 6),
                SqlArrays.ints(rows, 7),
                SqlArrays.ints(rows, 8),
                rows.getString(9),
                rows.getBytes(10)));
      }
    }
    return new Slice(status, commits);
  }

  private static List<List<Change>> watchedBatches(
      Commit commit, long[] watched, ChunkedReader chunks) {
    List<List<Change>> batches = new ArrayList<>();
    int entry = 0;
    int start = 0;
    for (int batchSize : commit.batchSizes()) {
      List<Change> batch = new ArrayList<>();
      for (int end = entry + batchSize; entry < end; entry++) {
        if (commit.payloadSizes()[entry] != MUTED
            && Arrays.binarySearch(watched, commit.ids()[entry]) >= 0) {
          batch.add(change(commit, entry, start, chunks));
        }
        start += commit.witnessSizes()[entry] + Math.max(0, commit.payloadSizes()[entry]);
      }
      if (!batch.isEmpty()) {
        batches.add(batch);
      }
    }
    return batches;
  }

  private static Change change(Commit commit, int entry, int start, ChunkedReader chunks) {
    long id = commit.ids()[entry];
    long version = commit.versions()[entry] + 1;
    int payloadSize = commit.payloadSizes()[entry];
    if (payloadSize == WriteBuffer.DELETED) {
      return new Change.Deleted(id, version);
    }
    byte[] witness = chunks.request(commit.seq(), start, commit.witnessSizes()[entry]);
    byte[] payload = chunks.request(commit.seq(), start + witness.length, payloadSize);
    return new Change.Updated(new Resource(id, witness, payload, version));
  }
}
