package io.github.ulda4j.examples.sqlite;

import java.util.List;

/**
 * The tables. Owners and lifetimes are kept beside the records, not in them: a column added to
 * {@code resource} would lie behind the payload, and SQLite would walk through that to reach it.
 */
final class Schema {
  /**
   * The script at index n takes the schema from version n to n + 1. A record has a row in {@code
   * ownership} only if it has an owner, or a version from an import or from the journal. It has one
   * in {@code lifetime} only if it expires.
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
          CREATE INDEX lifetime_by_end ON lifetime (expires_at);
          CREATE TABLE journal (
            number INTEGER PRIMARY KEY,
            last INTEGER NOT NULL,
            action TEXT NOT NULL,
            id INTEGER NOT NULL,
            version INTEGER NOT NULL,
            owner TEXT,
            principal TEXT,
            size INTEGER NOT NULL,
            previous_size INTEGER NOT NULL,
            written_at INTEGER NOT NULL
          ) STRICT;
          CREATE TABLE journal_consumer (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            position INTEGER NOT NULL,
            max_lag INTEGER NOT NULL
          ) STRICT""");

  /**
   * The script at index n lets one connection read version n + 1 as if it were the next, and leaves
   * the file alone.
   */
  static final List<String> STAND_INS =
      List.of(
          """
      CREATE TEMP TABLE ownership (id INTEGER PRIMARY KEY, owner, version, written_at);
      CREATE TEMP TABLE usage (owner, records, bytes)""",
          """
      CREATE TEMP TABLE lifetime (id INTEGER PRIMARY KEY, expires_at);
      CREATE TEMP TABLE journal (number);
      CREATE TEMP TABLE journal_consumer (id, name, position)""");

  private Schema() {}
}
