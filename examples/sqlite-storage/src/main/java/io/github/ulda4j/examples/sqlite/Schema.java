package io.github.ulda4j.examples.sqlite;

import java.util.List;

/**
 * The tables. Owners and lifetimes are kept beside the records, not in them: a column added to
 * {@code resource} would lie behind the payload, and SQLite would walk through that to reach it.
 */
final class Schema {
  /**
   * The script at index n takes the schema from version n to n + 1. A record has a row in {@code
   * ownership} only if it has an owner, or was imported with a version. It has one in {@code
   * lifetime} only if it expires.
   */
  static final List<String> MIGRATIONS =
      List.of(
          """
          CREATE TABLE resource (
            id INTEGER PRIMARY KEY,
            witness BLOB NOT NULL,
            payload BLOB NOT NULL
          ) STRICT""",
          """
          CREATE TABLE ownership (
            id INTEGER PRIMARY KEY,
            owner TEXT,
            version INTEGER NOT NULL,
            written_at INTEGER
          ) STRICT;
          CREATE INDEX ownership_by_owner ON ownership (owner);
          CREATE INDEX ownership_by_last_write ON ownership (written_at);
          CREATE TABLE usage (
            owner TEXT PRIMARY KEY,
            records INTEGER NOT NULL,
            bytes INTEGER NOT NULL
          ) STRICT, WITHOUT ROWID""",
          """
          CREATE TABLE lifetime (
            id INTEGER PRIMARY KEY,
            expires_at INTEGER NOT NULL
          ) STRICT;
          CREATE INDEX lifetime_by_end ON lifetime (expires_at)""");

  /**
   * The script at index n lets one connection read version n + 1 as if it were the next, and leaves
   * the file alone.
   */
  static final List<String> STAND_INS =
      List.of(
          """
      CREATE TEMP TABLE ownership (id INTEGER PRIMARY KEY, owner, version, written_at);
      CREATE TEMP TABLE usage (owner, records, bytes)""",
          "CREATE TEMP TABLE lifetime (id INTEGER PRIMARY KEY, expires_at)");

  private Schema() {}
}
