package io.github.ulda4j.postgres.internal.write;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.SqlArrays;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StoredWitness;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The expiry of the storage. expiry.sql explains how it keeps a renewal cheap. */
public final class PostgresExpiry implements ExpiryStorage {
  private static final String SET_LIFETIME = "CALL @schema@.ulda_set_lifetime(NULL, ?, ?, ?, ?)";
  private static final String DUE = "CALL @schema@.ulda_due(NULL, NULL, NULL, NULL, NULL, NULL, ?)";

  private final Database database;
  private final Fence fence;
  private final Settings settings;

  public PostgresExpiry(Database database, Fence fence, Settings settings) {
    this.database = database;
    this.fence = fence;
    this.settings = settings;
  }

  @Override
  public int setLifetime(long[] ids, Lifetime lifetime) {
    fence.requireSettled(ids, false);
    return fence.write(
        ids,
        (lease, call) -> {
          lease.allow(ids.length, 0);
          return lease.queryRow(
              SET_LIFETIME,
              row -> row.getInt(1),
              call,
              settings.lockTimeout(),
              ids,
              Lifetimes.encode(lifetime));
        });
  }

  @Override
  public Due due(int limit) {
    return database.call(
        lease -> {
          lease.allow(limit, 0);
          return lease.queryRow(DUE, PostgresExpiry::dueOf, limit);
        });
  }

  private static Due dueOf(ResultSet row) throws SQLException {
    long[] ids = SqlArrays.longs(row, 1);
    long[] versions = SqlArrays.longs(row, 2);
    byte[][] witnesses = (byte[][]) row.getArray(3).getArray();
    long[] sizes = SqlArrays.longs(row, 4);
    String[] owners = (String[]) row.getArray(5).getArray();
    List<Mutation.Delete> deletions = new ArrayList<>(ids.length);
    for (int i = 0; i < ids.length; i++) {
      Metadata metadata = new Metadata(owners[i], sizes[i]);
      deletions.add(
          Mutation.Delete.expired(ids[i], new StoredWitness(witnesses[i], versions[i], metadata)));
    }
    Long nextIn = row.getObject(6, Long.class);
    return new Due(deletions, nextIn == null ? null : Duration.ofMillis(nextIn));
  }
}
