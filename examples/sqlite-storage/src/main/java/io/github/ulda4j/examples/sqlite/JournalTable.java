package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.storage.JournalEntries;
import io.github.ulda4j.storage.JournalStorage;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * One transaction's part of the table {@code journal}. Entries are numbered without gaps, and each
 * knows the number of its commit's last one. A consumer's position is the last that it has had.
 */
final class JournalTable {
  /** Once every entry has been consumed and deleted, the positions tell where the numbers stand. */
  static final String NEWEST =
      """
      max(coalesce((SELECT max(number) FROM journal), 0),
        coalesce((SELECT max(position) FROM journal_consumer), 0))""";

  private static final String IS_ON = "SELECT EXISTS (SELECT * FROM journal_consumer)";
  private static final String INSERT = "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  private static final String UNWANTED =
      "SELECT coalesce(min(max(position, %1$s - max_lag)), %1$s) FROM journal_consumer"
          .formatted(NEWEST);
  private static final String DELETE = "DELETE FROM journal WHERE number <= ?1 AND last <= ?1";
  private static final String AFTER = "SELECT * FROM journal WHERE number > ? ORDER BY number";

  private final Session session;
  private final JournalEntries entries;
  private final boolean on;

  /**
   * What follows a position.
   *
   * @param missed how many entries were dropped there; if any were, there are no entries
   */
  record Next(long missed, List<JournalEntry> entries) {}

  /** The session must be in a transaction that writes. */
  JournalTable(Session session, Instant now) throws SQLException {
    entries = new JournalEntries(now);
    this.session = session;
    on = session.number(IS_ON) == 1;
  }

  boolean isOn() {
    return on;
  }

  /** Notes entries, unless there is no consumer. */
  void add(Consumer<JournalEntries> change) {
    if (on) {
      change.accept(entries);
    }
  }

  /** Ends a piece of an import once it is large enough, since an import may not fit in memory. */
  void writeIfLarge() throws SQLException {
    if (entries.size() >= JournalStorage.DELIVERY_ENTRIES) {
      write();
    }
  }

  /** Writes the noted entries, which will be delivered together. */
  void write() throws SQLException {
    if (entries.size() == 0) {
      return;
    }
    long number = session.number("SELECT " + NEWEST);
    long last = number + entries.size();
    for (JournalEntry entry : entries.take()) {
      session.update(
          INSERT,
          ++number,
          last,
          entry.action().name(),
          entry.id(),
          entry.version(),
          entry.owner(),
          entry.principal(),
          entry.size(),
          entry.previousSize(),
          entry.time().toEpochMilli());
    }
    trim(session);
  }

  /** Deletes the commits that no consumer is owed. */
  static void trim(Session session) throws SQLException {
    session.update(DELETE, session.number(UNWANTED));
  }

  static Next after(Session session, long position) throws SQLException {
    List<JournalEntry> entries = new ArrayList<>();
    try (ResultSet row = session.query(AFTER, position)) {
      while (row.next()) {
        long number = row.getLong("number");
        if (entries.isEmpty() && number > position + 1) {
          return new Next(number - position - 1, entries);
        }
        entries.add(entry(row));
        if (entries.size() >= JournalStorage.DELIVERY_ENTRIES && number == row.getLong("last")) {
          break;
        }
      }
    }
    return new Next(0, entries);
  }

  private static JournalEntry entry(ResultSet row) throws SQLException {
    return new JournalEntry(
        JournalEntry.Action.valueOf(row.getString("action")),
        row.getLong("id"),
        row.getLong("version"),
        row.getString("owner"),
        row.getString("principal"),
        row.getLong("size"),
        row.getLong("previous_size"),
        Instant.ofEpochMilli(row.getLong("written_at")));
  }
}
