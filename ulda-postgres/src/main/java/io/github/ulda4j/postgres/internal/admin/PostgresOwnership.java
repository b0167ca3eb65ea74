package io.github.ulda4j.postgres.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.SqlArrays;
import io.github.ulda4j.postgres.internal.schema.Indexes;
import io.github.ulda4j.postgres.internal.write.Fence;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.RecordInfo;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The administration of the storage. It shows only what the {@link Replica} has. */
public final class PostgresOwnership implements OwnershipStorage {
  private static final Instant EARLIEST = Instant.ofEpochMilli(Long.MIN_VALUE);
  private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE);

  private static final String USAGE = "SELECT * FROM @schema@.ulda_read_usage(?, ?)";
  private static final String ALL_USAGE = "SELECT * FROM @schema@.ulda_list_usage(?, ?, ?)";
  private static final String BY_OWNER = "SELECT * FROM @schema@.ulda_list_by_owner(?, ?, ?, ?, ?)";
  private static final String BY_LAST_WRITE =
      "SELECT * FROM @schema@.ulda_list_by_last_write(?, ?, ?, ?)";
  private static final String ASSIGN = "CALL @schema@.ulda_assign(?, ?, ?, ?, NULL)";
  private static final String REVOKE = "CALL @schema@.ulda_revoke(?, ?, ?)";

  private final Database database;
  private final Replica replica;
  private final Fence fence;
  private final Settings settings;

  public PostgresOwnership(Database database, Replica replica, Fence fence, Settings settings) {
    this.database = database;
    this.replica = replica;
    this.fence = fence;
    this.settings = settings;
  }

  @Override
  public List<OwnerUsage> usage(List<String> owners) {
    String[] names = owners.toArray(String[]::new);
    Map<String, OwnerUsage> found =
        database
            .call(
                lease ->
                    lease.queryRows(USAGE, PostgresOwnership::usageOf, names, replica.mayWait()))
            .stream()
            .collect(toMap(OwnerUsage::owner, usage -> usage));
    return owners.stream()
        .map(owner -> found.getOrDefault(owner, new OwnerUsage(owner, 0, 0)))
        .toList();
  }

  @Override
  public List<OwnerUsage> listUsage(@Nullable String after, int limit) {
    String from = requireNonNullElse(after, "");
    return database.call(
        lease ->
            lease.queryRows(ALL_USAGE, PostgresOwnership::usageOf, from, limit, replica.mayWait()));
  }

  @Override
  public List<RecordInfo> listByOwner(
      @Nullable String owner, long afterRank, long afterId, int limit) {
    return listRecords(BY_OWNER, owner, afterRank, afterId, limit, replica.mayWait());
  }

  @Override
  public List<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int limit) {
    if (afterTime.isAfter(LATEST)) {
      return List.of();
    }
    long millis = afterTime.isBefore(EARLIEST) ? Long.MIN_VALUE : afterTime.toEpochMilli();
    // A time between two milliseconds comes after every record of the first.
    long id = Instant.ofEpochMilli(millis).isBefore(afterTime) ? Long.MAX_VALUE : afterId;
    Indexes.BY_MINUTE.buildIfMissing(database);
    return listRecords(BY_LAST_WRITE, millis, id, limit, replica.mayWait());
  }

  @Override
  public long[] assign(long[] ids, String owner) {
    fence.requireSettled(ids, false);
    return fence.write(
        ids,
        (lease, call) -> {
          lease.allow(ids.length, 0);
          return lease.queryRow(
              ASSIGN, row -> SqlArrays.longs(row, 1), call, settings.lockTimeout(), ids, owner);
        });
  }

  @Override
  public void revoke(String principalName) {
    fence.write(
        new long[0],
        (lease, call) -> {
          lease.execute(REVOKE, call, settings.lockTimeout(), principalName.getBytes(UTF_8));
          return true;
        });
  }

  @Override
  public void export(@Nullable String owner, Sink sink) throws IOException {
    Export.run(database, replica, owner, sink);
  }

  @Override
  public void importAll(Source source) throws IOException {
    Import.run(fence, settings, source);
  }

  private List<RecordInfo> listRecords(String sql, @Nullable Object... arguments) {
    return database.call(
        lease -> {
          // A page may scan the table: records without an owner are in no index, and all records
          // may have been written in the same minute.
          lease.allowScanOfRecords();
          return lease.queryRows(sql, PostgresOwnership::infoOf, arguments);
        });
  }

  private static OwnerUsage usageOf(ResultSet row) throws SQLException {
    return new OwnerUsage(row.getString(1), row.getLong(2), row.getLong(3));
  }

  private static RecordInfo infoOf(ResultSet row) throws SQLException {
    String owner = row.getString(2);
    Instant writtenAt = owner == null ? null : Instant.ofEpochMilli(row.getLong(5));
    return new RecordInfo(
            row.getLong(1), owner, row.getInt(3), row.getLong(4), writtenAt, row.getLong(6))
        .expiringAt(endOf(row, 7));
  }

  static @Nullable Instant endOf(ResultSet row, int column) throws SQLException {
    Long millis = row.getObject(column, Long.class);
    return millis == null ? null : Instant.ofEpochMilli(millis);
  }
}
