package io.github.ulda4j.postgres;

import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.UsageChanges;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** What one write does to the usage of owners, as the arrays that {@code ulda_charge} takes. */
final class Charges {
  final String[] owners;
  final long[] records;
  final long[] bytes;
  final long[] maxRecords;
  final long[] maxBytes;

  Charges(UsageChanges usage) {
    List<UsageChanges.Change> changes = usage.changes();
    owners = new String[changes.size()];
    records = new long[owners.length];
    bytes = new long[owners.length];
    maxRecords = new long[owners.length];
    maxBytes = new long[owners.length];
    for (int i = 0; i < owners.length; i++) {
      UsageChanges.Change change = changes.get(i);
      owners[i] = change.owner();
      records[i] = change.records();
      bytes[i] = change.bytes();
      maxRecords[i] = change.ceiling().records();
      maxBytes[i] = change.ceiling().bytes();
    }
  }

  /** Throws if the first column of a write's result names owners, who would be over quota. */
  static void requireAccepted(ResultSet row) throws SQLException {
    Array overQuota = row.getArray(1);
    if (overQuota != null) {
      throw StorageException.overQuota(Set.of((String[]) overQuota.getArray()));
    }
  }
}
