package io.github.ulda4j.postgres.internal.write;

import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.UsageChanges;
import io.github.ulda4j.storage.UsageChanges.Change;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the owners of a write, and the changes to their usage, into its routine's arguments. */
final class Charges {
  private Charges() {}

  /** Returns the arguments from {@code _owners} on, and leaves out those that are not needed. */
  static List<Object> arguments(@Nullable String[] owners, UsageChanges usage) {
    List<Change> changes = usage.changes();
    if (changes.isEmpty()) {
      return Arrays.stream(owners).allMatch(Objects::isNull) ? List.of() : List.of((Object) owners);
    }
    return List.of(
        owners,
        changes.stream().map(Change::owner).toArray(String[]::new),
        changes.stream().mapToLong(Change::records).toArray(),
        changes.stream().mapToLong(Change::bytes).toArray(),
        changes.stream().mapToLong(change -> change.ceiling().records()).toArray(),
        changes.stream().mapToLong(change -> change.ceiling().bytes()).toArray());
  }

  /** Throws if the first column of a write's result names owners, who would be over quota. */
  static void requireAccepted(ResultSet row) throws SQLException {
    Array overQuota = row.getArray(1);
    if (overQuota != null) {
      throw StorageException.overQuota(Set.of((String[]) overQuota.getArray()));
    }
  }
}
