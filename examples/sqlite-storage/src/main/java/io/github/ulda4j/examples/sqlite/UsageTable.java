package io.github.ulda4j.examples.sqlite;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.UsageChanges;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Each owner's count of records and bytes. It changes in the same transaction as the records. */
final class UsageTable {
  private static final String ONE = "SELECT owner, records, bytes FROM usage WHERE owner = ?";
  private static final String PAGE =
      "SELECT owner, records, bytes FROM usage WHERE owner > ? ORDER BY owner LIMIT ?";
  private static final String ADD =
      "INSERT INTO usage VALUES (?1, ?2, ?3)"
          + " ON CONFLICT (owner) DO UPDATE SET records = records + ?2, bytes = bytes + ?3";
  private static final String FORGET = "DELETE FROM usage WHERE owner = ? AND records = 0";

  private UsageTable() {}

  static OwnerUsage of(Session session, String owner) throws SQLException {
    List<OwnerUsage> found = session.list(UsageTable::usage, ONE, owner);
    return found.isEmpty() ? new OwnerUsage(owner, 0, 0) : found.get(0);
  }

  static List<OwnerUsage> page(Session session, @Nullable String after, int limit)
      throws SQLException {
    return session.list(UsageTable::usage, PAGE, after == null ? "" : after, limit);
  }

  /** Stores the changes, or throws if they would exceed a quota. */
  static void charge(Session session, UsageChanges usage) throws SQLException {
    List<UsageChanges.Change> changes = usage.changes();
    Map<String, OwnerUsage> before = new HashMap<>();
    for (UsageChanges.Change change : changes) {
      before.put(change.owner(), of(session, change.owner()));
    }
    usage.requireWithinQuotas(owner -> requireNonNull(before.get(owner)));
    for (UsageChanges.Change change : changes) {
      add(session, change.owner(), change.records(), change.bytes());
    }
  }

  /** Changes an owner's usage, whatever its quota. Records without an owner are not counted. */
  static void add(Session session, @Nullable String owner, long records, long bytes)
      throws SQLException {
    if (owner != null) {
      session.update(ADD, owner, records, bytes);
      if (records < 0) {
        session.update(FORGET, owner);
      }
    }
  }

  private static OwnerUsage usage(ResultSet row) throws SQLException {
    return new OwnerUsage(row.getString(1), row.getLong(2), row.getLong(3));
  }
}
