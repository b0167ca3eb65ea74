package io.github.ulda4j.postgres.internal.admin;

import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.HostFailure;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.SqlArrays;
import io.github.ulda4j.postgres.internal.write.Fence;
import io.github.ulda4j.postgres.internal.write.WriteBuffer;
import io.github.ulda4j.storage.OwnershipStorage.Source;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stores the records of a source in one transaction, a few MiB with each statement. */
final class Import {
  private static final int CHUNK_ROWS = 4096;
  private static final int CHUNK_BYTES = 4 << 20;
  private static final String INSERT = "CALL @schema@.ulda_import(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  private static final String DELETIONS = "SELECT @schema@.ulda_undone_deletions()";
  private static final String LAGGING = "SELECT @schema@.ulda_members_before(?)";
  private static final String END = "CALL @schema@.ulda_end_import(?, ?)";

  private final Lease lease;
  private final Settings settings;
  private final Source source;
  private final List<PortableRecord> chunk = new ArrayList<>();
  private long stored;

  private Import(Lease lease, Settings settings, Source source) {
    this.lease = lease;
    this.settings = settings;
    this.source = source;
  }

  static void run(Fence fence, Settings settings, Source source) throws IOException {
    Optional<HostFailure> failure =
        fence.write(new long[0], (lease, call) -> new Import(lease, settings, source).commit(call));
    if (failure.isPresent()) {
      throw failure.get().unwrap();
    }
  }

  /**
   * Returns the source's failure. If it were thrown, the fence would take the outcome for unknown.
   */
  private Optional<HostFailure> commit(long call) throws SQLException {
    try {
      return lease.longTransaction(
          "READ COMMITTED",
          transaction -> {
            for (boolean more = true; more; chunk.clear()) {
              more = lease.untimed(this::fillChunk);
              insert(chunk);
            }
            lease.allow(stored, 0);
            awaitReportsOfDeletions();
            lease.execute(END, call, settings.lockTimeout());
            return Optional.empty();
          });
    } catch (HostFailure e) {
      return Optional.of(e);
    } catch (SQLException e) {
      if (Failures.state(e).equals(Failures.UNIQUE_VIOLATION)) {
        throw StorageException.rolledBack(
            "nothing was imported: one of the records exists already");
      }
      throw e;
    }
  }

  /**
   * A server that has yet to hear of a record's deletion would announce it to the readers of the
   * imported record. So the commit waits until each has heard of it, or has lost its lease.
   */
  private void awaitReportsOfDeletions() throws SQLException {
    long[] deletions = lease.queryRow(DELETIONS, row -> SqlArrays.longs(row, 1));
    Duration limit = settings.patience().plus(settings.feedTimeout());
    lease.allow(limit);
    if (!lease.awaitNoRow(limit, LAGGING, deletions)) {
      throw StorageException.unavailable(
          "nothing was imported: a server has not yet heard that these records were deleted");
    }
  }

  /** Returns whether the source may have more. */
  private boolean fillChunk() throws IOException {
    long bytes = 0;
    while (chunk.size() < CHUNK_ROWS && bytes < CHUNK_BYTES) {
      PortableRecord next = source.next();
      if (next == null) {
        return false;
      }
      chunk.add(next);
      bytes += next.resource().payload().length;
    }
    return true;
  }

  private void insert(List<PortableRecord> records) throws SQLException {
    int count = records.size();
    if (count > 1 && records.get(count - 1).resource().payload().length > CHUNK_BYTES) {
      // The largest record that PostgreSQL takes leaves no room for another in its statement.
      insert(records.subList(0, count - 1));
      insert(records.subList(count - 1, count));
      return;
    }
    long[] ids = new long[count];
    long[] versions = new long[count];
    @Nullable String[] owners = new String[count];
    @Nullable Long[] writtenMillis = new Long[count];
    @Nullable Long[] ends = new Long[count];
    WriteBuffer buffer = new WriteBuffer(count);
    for (int i = 0; i < count; i++) {
      Resource resource = records.get(i).resource();
      Instant writtenAt = records.get(i).writtenAt();
      Instant expiresAt = records.get(i).expiresAt();
      ids[i] = resource.id();
      versions[i] = resource.version();
      owners[i] = resource.owner();
      writtenMillis[i] = writtenAt == null ? null : writtenAt.toEpochMilli();
      ends[i] = expiresAt == null ? null : expiresAt.toEpochMilli();
      buffer.add(resource.witness(), resource.payload());
    }
    lease.allow(count, buffer.getLength());
    lease.execute(
        INSERT,
        settings.lockTimeout(),
        ids,
        versions,
        owners,
        writtenMillis,
        ends,
        buffer.starts,
        buffer.witnessSizes,
        buffer.payloadSizes,
        buffer);
    stored += count;
  }
}
