package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and writes records by ID, each with its row in {@code ownership} if it has one. */
final class Records {
  /** Looks up a JSON array of IDs. In the result, {@code key} is the index into that array. */
  private static final String WANTED =
      " FROM json_each(?1) CROSS JOIN resource ON resource.id = value";

  private static final String WITH_OWNERS = " LEFT JOIN ownership ON ownership.id = value";

  /** SQLite's {@code length} reads a payload's size without loading the payload. */
  private static final String HEAD = "SELECT key, witness, version, owner, length(payload)";

  private static final String WITNESSES = HEAD + WANTED + WITH_OWNERS;

  /** Sizes and payloads come from one statement, so that no write can come between them. */
  private static final String ROWS =
      HEAD
          + ", CASE WHEN (SELECT sum(length(payload))"
          + WANTED
          + ") <= ?2 THEN payload END"
          + WANTED
          + WITH_OWNERS;

  private static final String INSERT =
      "INSERT INTO resource VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING";
  private static final String UPDATE = "UPDATE resource SET witness = ?, payload = ? WHERE id = ?";
  private static final String DELETE = "DELETE FROM resource WHERE id = ?";
  private static final String SET_OWNERSHIP = "REPLACE INTO ownership VALUES (?, ?, ?, ?)";
  private static final String COUNT_WRITE =
      "UPDATE ownership SET version = version + 1, written_at = ? WHERE id = ?";
  private static final String DELETE_OWNERSHIP = "DELETE FROM ownership WHERE id = ?";

  private Records() {}

  static ReadResult read(Session session, long[] ids, long maxBytes) throws SQLException {
    @Nullable Resource[] resources = new Resource[ids.length];
    long[] sizes = new long[ids.length];
    Arrays.fill(sizes, ReadResult.Sizes.ABSENT);
    boolean fits = true;
    try (ResultSet row = session.query(ROWS, Arrays.toString(ids), maxBytes)) {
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

  static List<@Nullable StoredWitness> witnesses(Session session, long[] ids) throws SQLException {
    @Nullable StoredWitness[] witnesses = new StoredWitness[ids.length];
    try (ResultSet row = session.query(WITNESSES, Arrays.toString(ids))) {
      while (row.next()) {
        witnesses[row.getInt(1)] = witness(row);
      }
    }
    return Arrays.asList(witnesses);
  }

  /** Reads a row's second to fifth columns. */
  static StoredWitness witness(ResultSet row) throws SQLException {
    return new StoredWitness(
        row.getBytes(2), row.getLong(3), new Metadata(row.getString(4), row.getLong(5)));
  }

  /** Returns false, having written nothing, if the ID is taken. */
  static boolean insert(Session session, Resource record, long writtenAt) throws SQLException {
    if (session.update(INSERT, record.id(), record.witness(), record.payload()) == 0) {
      return false;
    }
    if (hasOwnershipRow(record.owner(), record.version())) {
      setOwnership(session, record.id(), record.owner(), record.version(), writtenAt);
    }
    return true;
  }

  static void setOwnership(
      Session session, long id, @Nullable String owner, long version, long writtenAt)
      throws SQLException {
    session.update(SET_OWNERSHIP, id, owner, version, owner == null ? null : writtenAt);
  }

  static void write(Session session, Mutation mutation, StoredWitness stored) throws SQLException {
    if (mutation instanceof Mutation.Update update) {
      session.update(UPDATE, update.witness(), update.payload(), update.id());
      if (stored.owner() != null) {
        session.update(COUNT_WRITE, System.currentTimeMillis(), update.id());
      }
    } else {
      session.update(DELETE, mutation.id());
      if (hasOwnershipRow(stored.owner(), stored.version())) {
        session.update(DELETE_OWNERSHIP, mutation.id());
      }
    }
  }

  private static boolean hasOwnershipRow(@Nullable String owner, long version) {
    return owner != null || version != 0;
  }
}
