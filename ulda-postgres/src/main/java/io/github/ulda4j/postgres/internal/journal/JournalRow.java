package io.github.ulda4j.postgres.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.JournalEntry.Action;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row of ulda_journal, whose columns format-3.sql explains.
 *
 * @param last the number of its last entry
 */
record JournalRow(long last, List<JournalEntry> entries) {
  /** Returns the position of a consumer for whom this row is the next. */
  long start() {
    return last - entries.size();
  }

  static JournalRow read(ResultSet row) throws SQLException {
    String kind = row.getString("kind");
    Instant time = Instant.ofEpochMilli(row.getLong("written_millis"));
    Object[] ids = (Object[]) row.getArray("ids").getArray();
    @Nullable Object[] versions = column(row, "versions", ids.length);
    @Nullable Object[] owners = column(row, "owners", ids.length);
    @Nullable Object[] sizes = column(row, "sizes", ids.length);
    @Nullable Object[] oldSizes = column(row, "old_sizes", ids.length);
    boolean byClients = kind.equals("create") || kind.equals("replace");
    @Nullable Object[] principals =
        byClients && row.getArray("principals") == null
            ? owners
            : column(row, "principals", ids.length);

    List<JournalEntry> entries = new ArrayList<>();
    for (int i = 0; i < ids.length; i++) {
      long id = number(ids[i]);
      long found = number(versions[i]);
      long size = number(sizes[i]);
      long oldSize = number(oldSizes[i]);
      String owner = text(owners[i]);
      Action action = action(kind, size);
      long version = action == Action.UPDATE || action == Action.DELETE ? found + 1 : found;
      entries.add(
          new JournalEntry(
              action, id, version, owner, text(principals[i]), Math.max(0, size), oldSize, time));
      if (action == Action.UNASSIGN) {
        String newOwner = row.getString("new_owner");
        entries.add(new JournalEntry(Action.ASSIGN, id, found, newOwner, null, oldSize, 0, time));
      }
    }
    return new JournalRow(row.getLong("last"), entries);
  }

  private static Action action(String kind, long size) {
    return switch (kind) {
      case "create" -> Action.CREATE;
      case "import" -> Action.IMPORT;
      case "assign" -> Action.UNASSIGN;
      case "erase" -> Action.DELETE;
      default -> size < 0 ? Action.DELETE : Action.UPDATE;
    };
  }

  private static @Nullable Object[] column(ResultSet row, String name, int length)
      throws SQLException {
    Array array = row.getArray(name);
    return array == null ? new Object[length] : (Object[]) array.getArray();
  }

  private static long number(@Nullable Object element) {
    return element == null ? 0 : ((Number) element).longValue();
  }

  private static @Nullable String text(@Nullable Object element) {
    return element instanceof byte[] bytes ? new String(bytes, UTF_8) : (String) element;
  }
}
