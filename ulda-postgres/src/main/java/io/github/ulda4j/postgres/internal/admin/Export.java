package io.github.ulda4j.postgres.internal.admin;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.HostFailure;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.read.ChunkedReader;
import io.github.ulda4j.storage.OwnershipStorage.Sink;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes one snapshot's records to a sink. A cursor brings a page at a time, with the small
 * payloads, and a {@link ChunkedReader} loads the others when their turn comes.
 */
final class Export {
  private static final int PAGE_ROWS = 1024;
  private static final int SMALL_PAYLOAD_BYTES = 4 << 10;
  private static final int HELD_BYTES = PAGE_ROWS * SMALL_PAYLOAD_BYTES;
  private static final String OPEN = "SELECT @schema@.ulda_open_export(?, ?)";
  private static final String FETCH = "FETCH " + PAGE_ROWS + " FROM ulda_export";

  private record Row(
      long id,
      long version,
      byte[] witness,
      int size,
      byte @Nullable [] payload,
      @Nullable String owner,
      long writtenMillis,
      @Nullable Instant expiresAt) {
    static Row read(ResultSet row) throws SQLException {
      return new Row(
          row.getLong(1),
          row.getLong(2),
          row.getBytes(3),
          row.getInt(4),
          row.getBytes(5),
          row.getString(6),
          row.getLong(7),
          PostgresOwnership.endOf(row, 8));
    }

    PortableRecord toRecord(ChunkedReader chunks) {
      byte[] whole = payload == null ? chunks.request(0, size, id) : payload;
      return new PortableRecord(
          new Resource(id, witness, whole, version, owner),
          owner == null ? null : Instant.ofEpochMilli(writtenMillis),
          expiresAt);
    }
  }

  private final Lease snapshot;
  private final Sink sink;

  private Export(Lease snapshot, Sink sink) {
    this.snapshot = snapshot;
    this.sink = sink;
  }

  static void run(Database database, Replica replica, @Nullable String owner, Sink sink)
      throws IOException {
    Lease.Work<Boolean> export =
        snapshot -> {
          if (snapshot.queryRow(OPEN, row -> row.getBoolean(1), owner, SMALL_PAYLOAD_BYTES)) {
            replica.confirmSnapshotOf(snapshot);
          }
          new Export(snapshot, sink).passAll();
          return true;
        };
    try {
      database.run(lease -> lease.longTransaction("REPEATABLE READ", export));
    } catch (HostFailure e) {
      throw e.unwrap();
    }
  }

  private void passAll() throws SQLException {
    List<Row> page;
    do {
      snapshot.allow(PAGE_ROWS, HELD_BYTES);
      page = snapshot.queryRows(FETCH, Row::read);
      int first = 0;
      long bytes = 0;
      for (int i = 0; i < page.size(); i++) {
        bytes += page.get(i).size();
        if (i + 1 == page.size() || bytes + page.get(i + 1).size() > HELD_BYTES) {
          pass(page.subList(first, i + 1));
          first = i + 1;
          bytes = 0;
        }
      }
    } while (page.size() == PAGE_ROWS);
  }

  private void pass(List<Row> rows) throws SQLException {
    ChunkedReader chunks = ChunkedReader.ofPayloads();
    List<PortableRecord> records = new ArrayList<>(rows.size());
    rows.forEach(row -> records.add(row.toRecord(chunks)));
    chunks.loadFromSnapshot(snapshot);
    snapshot.untimed(
        () -> {
          for (PortableRecord record : records) {
            sink.accept(record);
          }
          return true;
        });
  }
}
