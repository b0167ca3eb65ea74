package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes records by ID, each with its rows in {@code ownership} and {@code lifetime}. */
final class Records {
  /** Looks up a JSON array of IDs. In the result, {@code key} is the index into that array. */
  private static final String WANTED =
      " FROM json_each(?1) CROSS JOIN resource ON resource.id = value";

  private static final String WITH_OWNERS = " LEFT JOIN ownership ON ownership.id = value";
  private static final String WITH_ENDS = " LEFT JOIN lifetime ON lifetime.id = value";
  private static final String LIVE = WITH_ENDS + " WHERE (expires_at <= ?3) IS NOT TRUE";

  /** SQLite's {@code length} reads a payload's size without loading the payload. */
  private static final String HEAD = "SELECT key, witness, version, owner, length(payload)";

  private static final String HEADS = HEAD + ", expires_at" + WANTED + WITH_OWNERS + WITH_ENDS;

  /** Sizes and payloads come from one statement, so that no write can come between them. */
  private static final String ROWS =
      HEAD
          + ", CASE WHEN (SELECT sum(length(payload))"
          + WANTED
          + LIVE
          + ") <= ?2 THEN payload END"
          + WANTED
          + WITH_OWNERS
          + LIVE;

  private static final String INSERT =
      "INSERT INTO resource VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING";
  private static final String UPDATE = "UPDATE resource SET witness = ?, payload = ? WHERE id = ?";
  private static final String DELETE = "DELETE FROM resource WHERE id = ?";
  private static final String SET_OWNERSHIP = "REPLACE INTO ownership VALUES (?, ?, ?, ?)";
  private static final String COUNT_WRITE =
      "UPDATE ownership SET version = version + 1, written_at = ? WHERE id = ?";
  private static final String DELETE_OWNERSHIP = "DELETE FROM ownership WHERE id = ?";

  private static final String SET_END = "REPLACE INTO lifetime VALUES (?, ?)";
  private static final String DELETE_END = "DELETE FROM lifetime WHERE id = ?";

  /** All that is stored of a record but its payload. */
  record Head(StoredWitness stored, @Nullable Instant expiresAt) {
    boolean hasExpired(Instant now) {
      return expiresAt != null && !now.isBefore(expiresAt);
    }
  }

  private Records() {}

  static ReadResult read(Session session, long[] ids, long maxBytes) throws SQLException {
    @Nullable Resource[] resources = new Resource[ids.length];
    long[] sizes = new long[ids.length];
    Arrays.fill(sizes, ReadResult.Sizes.ABSENT);
    boolean fits = true;
    try (ResultSet row =
        session.query(ROWS, Arrays.toString(ids), maxBytes, System.currentTimeMillis())) {
      while (row.next()) {
        int index = row.getInt(1);
        sizes[index] = row.getLong(5);
        byte[] payload = row.getBytes(6);
        if (payload == null) {
          fits = false;
        } else {
          resources[index] =
              new Resource(ids[index], row.getBytes(2), payload, row.getLong(3), row.getString(4));
        }
      }
    }
    return fits ? new ReadResult.Rows(Arrays.asList(resources)) : new ReadResult.Sizes(sizes);
  }

  /** Returns null for a record that is absent or has expired. */
  static List<@Nullable StoredWitness> witnesses(Session session, long[] ids) throws SQLException {
    Instant now = Instant.now();
    Map<Long, Head> heads = heads(session, ids);
    @Nullable StoredWitness[] witnesses = new StoredWitness[ids.length];
    for (int i = 0; i < ids.length; i++) {
      Head head = heads.get(ids[i]);
      witnesses[i] = head == null || head.hasExpired(now) ? null : head.stored();
    }
    return Arrays.asList(witnesses);
  }

  /** Returns the records that are stored, expired ones too, by their IDs. */
  static Map<Long, Head> heads(Session session, long[] ids) throws SQLException {
    Map<Long, Head> heads = new HashMap<>();
    try (ResultSet row = session.query(HEADS, Arrays.toString(ids))) {
      while (row.next()) {
        heads.put(ids[row.getInt(1)], new Head(witness(row), time(row, 6)));
      }
    }
    return heads;
  }

  static @Nullable Instant time(ResultSet row, int column) throws SQLException {
    long millis = row.getLong(column);
    return row.wasNull() ? null : Instant.ofEpochMilli(millis);
  }

  /** Reads a row's second to fifth columns. */
  static StoredWitness witness(ResultSet row) throws SQLException {
    return new StoredWitness(
        row.getBytes(2), row.getLong(3), new Metadata(row.getString(4), row.getLong(5)));
  }

  /** Returns false, having written nothing, if the ID is taken. */
  static boolean insert(
      Session session, Resource record, long writtenAt, @Nullable Instant expiresAt)
      throws SQLException {
    if (session.update(INSERT, record.id(), record.witness(), record.payload()) == 0) {
      return false;
    }
    if (hasOwnershipRow(record.owner(), record.version())) {
      setOwnership(session, record.id(), record.owner(), record.version(), writtenAt);
    }
    changeEnd(session, record.id(), null, expiresAt);
    return true;
  }

  static void changeEnd(Session session, long id, @Nullable Instant from, @Nullable Instant to)
      throws SQLException {
    if (to != null && !to.equals(from)) {
      session.update(SET_END, id, to.toEpochMilli());
    } else if (to == null && from != null) {
      session.update(DELETE_END, id);
    }
  }

  static void setOwnership(
      Session session, long id, @Nullable String owner, long version, long writtenAt)
      throws SQLException {
    session.update(SET_OWNERSHIP, id, owner, version, owner == null ? null : writtenAt);
  }

  /** A record that has no owner counts its versions only for the journal. */
  static void write(Session session, Mutation mutation, Head old, Instant now, boolean isJournaled)
      throws SQLException {
    StoredWitness stored = old.stored();
    if (mutation instanceof Mutation.Update update) {
      session.update(UPDATE, update.witness(), update.payload(), update.id());
      if (stored.owner() != null) {
        session.update(COUNT_WRITE, now.toEpochMilli(), update.id());
      } else if (isJournaled) {
        setOwnership(session, update.id(), null, stored.version() + 1, 0);
      }
      changeEnd(session, update.id(), old.expiresAt(), update.lifetime().end(now, old.expiresAt()));
    } else {
      session.update(DELETE, mutation.id());
      changeEnd(session, mutation.id(), old.expiresAt(), null);
      if (hasOwnershipRow(stored.owner(), stored.version())) {
        session.update(DELETE_OWNERSHIP, mutation.id());
      }
    }
  }

  private static boolean hasOwnershipRow(@Nullable String owner, long version) {
    return owner != null || version != 0;
  }
}
