package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The settings that an acknowledged write rests on. SQLite ignores a pragma that it does not know
 * or cannot honour, so each is read back.
 */
final class Durability {
  private static final String FULL = "2";

  private Durability() {}

  /** Sets up a new connection, and throws if a setting did not take. */
  static void require(Session session) throws SQLException {
    // On macOS a plain fsync stops at the drive's cache. This covers checkpoints too.
    set(session, "fullfsync", "1");
    set(session, "synchronous", FULL);
    set(session, "journal_mode", "wal");
  }

  private static void set(Session session, String pragma, String value) throws SQLException {
    session.script("PRAGMA " + pragma + " = " + value);
    try (ResultSet row = session.query("PRAGMA " + pragma)) {
      if (!row.next() || !value.equals(row.getString(1))) {
        throw StorageException.unavailable(
            "SQLite did not accept " + pragma + " = " + value + ", which safe writes need");
      }
    }
  }
}
