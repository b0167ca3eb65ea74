package io.github.ulda4j.postgres;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.StorageException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The records that other servers keep writing and nobody here watches. A commit to a record that
 * every other member has muted stays out of the log. Listing the watched records instead would turn
 * each first read into a write.
 *
 * <p>A watch begins with a call to storage about the record, and that call {@linkplain #unmute
 * unmutes} it first. No commit is missed, for three reasons:
 *
 * <ul>
 *   <li>A record is noted here before the server is asked about it. So either the server knows of
 *       the command already, or the command's call finds the note.
 *   <li>Unmuting waits for the writes that have relied on the muting, so the call sees them.
 *   <li>Each unmuting is counted in the member's row, which refuses a muting that it has overtaken.
 * </ul>
 */
final class MutedRecords {
  static final int CAPACITY = 4096;

  private static final Logger LOG = LoggerFactory.getLogger(MutedRecords.class);
  private static final String MUTE = "CALL @schema@.ulda_mute(?, ?, ?, NULL)";
  private static final String UNMUTE = "CALL @schema@.ulda_unmute(?, ?, ?, ?)";

  private final Database database;
  private final Membership member;
  private final ChangeFeed.Listener listener;
  private final String lockTimeout;
  private final AtomicLong unmutings = new AtomicLong();

  /** All that may be muted, each with the number of its muting, which an older call must leave. */
  private final Map<Long, Long> noted = new ConcurrentHashMap<>();

  // Only the feed's thread uses these two.
  private final Set<Long> seenOnce = new HashSet<>();
  private long mutings;

  MutedRecords(
      Database database, Membership member, ChangeFeed.Listener listener, PostgresOptions options) {
    this.database = database;
    this.member = member;
    this.listener = listener;
    lockTimeout = options.lockTimeout();
  }

  /** Takes the unwatched records of one poll, and mutes those that a recent poll has had too. */
  void muteBusy(Lease lease, long[] unwatched) throws SQLException {
    long unmutingsBefore = unmutings.get();
    long muting = ++mutings;
    long[] busy =
        Arrays.stream(unwatched)
            .filter(id -> !noted.containsKey(id) && isSeenAgain(id))
            .limit(CAPACITY - noted.size())
            .toArray();
    if (busy.length == 0) {
      return;
    }
    Arrays.stream(busy).forEach(id -> noted.put(id, muting));
    Arrays.stream(listener.watched(busy)).forEach(noted::remove);
    long[] ids = Arrays.stream(busy).filter(noted::containsKey).toArray();
    if (!lease.queryRow(MUTE, row -> row.getBoolean(1), member.id(), unmutingsBefore, ids)) {
      Arrays.stream(ids).forEach(noted::remove);
    }
  }

  /** Makes sure that a commit to these records is either visible when this returns, or logged. */
  void unmute(long[] ids) {
    if (noted.isEmpty()) {
      return;
    }
    Map<Long, Long> found = new HashMap<>();
    for (long id : ids) {
      Long muting = noted.get(id);
      if (muting != null) {
        found.put(id, muting);
      }
    }
    unmute(found);
  }

  /** Starts afresh once it is full, since most of its records will have gone quiet. */
  void makeRoom() {
    try {
      if (noted.size() == CAPACITY) {
        unmute(Map.copyOf(noted));
      }
    } catch (StorageException e) {
      LOG.debug("Records stay muted for now: {}", e.getMessage());
    }
  }

  /** Call this after joining again: a new member has muted nothing. */
  void forget() {
    noted.clear();
  }

  private void unmute(Map<Long, Long> records) {
    if (!records.isEmpty()) {
      long count = unmutings.incrementAndGet();
      long[] ids = records.keySet().stream().mapToLong(Long::longValue).toArray();
      database.run(lease -> lease.execute(UNMUTE, lockTimeout, member.id(), count, ids));
      records.forEach(noted::remove);
    }
  }

  private boolean isSeenAgain(long id) {
    if (seenOnce.size() == CAPACITY) {
      seenOnce.clear();
    }
    boolean again = seenOnce.remove(id);
    if (!again) {
      seenOnce.add(id);
    }
    return again;
  }
}
