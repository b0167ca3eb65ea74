package io.github.ulda4j.postgres.internal.read;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.io.OutputStream;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads resources. Each call sees one snapshot, and shows only what the {@link Replica} has. */
public final class Reads {
  /** Payloads of more than this in all are loaded by a {@link ChunkedReader}. */
  private static final long ONE_TRIP_BYTES = 8 << 20;

  private static final String WITNESSES = "SELECT * FROM @schema@.ulda_read_witnesses(?, ?, ?)";
  private static final String RESOURCES = "SELECT * FROM @schema@.ulda_read(?, ?, ?, ?)";

  private record Row(
      long version, byte[] witness, int size, byte @Nullable [] payload, @Nullable String owner) {}

  private final Replica replica;

  public Reads(Replica replica) {
    this.replica = replica;
  }

  public List<@Nullable StoredWitness> witnesses(Lease lease, long[] ids) throws SQLException {
    lease.allow(ids.length, 0);
    return lease.query(
        WITNESSES,
        rows -> align(ids, rows, Reads::witness),
        ids,
        replica.snapshot(),
        replica.mayWait());
  }

  public ReadResult resources(Lease lease, long[] ids, long maxBytes) throws SQLException {
    List<@Nullable Row> rows = rows(lease, ids, Math.min(maxBytes, ONE_TRIP_BYTES));
    long bytes = bytes(rows);
    if (bytes <= ONE_TRIP_BYTES || bytes > maxBytes) {
      return result(lease, ids, rows, maxBytes);
    }
    return lease.transaction(
        "REPEATABLE READ", snapshot -> result(snapshot, ids, rows(snapshot, ids, 0), maxBytes));
  }

  /** The stream may be slow, so PostgreSQL must not end the snapshot for its pauses. */
  public Optional<StoredWitness> inPieces(Lease lease, long id, OutputStream payload)
      throws SQLException {
    return lease.longTransaction(
        "REPEATABLE READ",
        snapshot -> {
          StoredWitness stored = witnesses(snapshot, new long[] {id}).get(0);
          if (stored != null) {
            int size = (int) requireNonNull(stored.metadata()).size();
            ChunkedReader.copyPayload(snapshot, id, size, payload);
          }
          return Optional.ofNullable(stored);
        });
  }

  private List<@Nullable Row> rows(Lease lease, long[] ids, long maxBytes) throws SQLException {
    // The sizes arrive with the payloads, so this allows for the most that may come.
    lease.allow(ids.length, maxBytes);
    Lease.Reader<Row> reader =
        row ->
            new Row(
                row.getLong(2), row.getBytes(3), row.getInt(4), row.getBytes(5), row.getString(6));
    return lease.query(
        RESOURCES,
        rows -> align(ids, rows, reader),
        ids,
        maxBytes,
        replica.snapshot(),
        replica.mayWait());
  }

  private static ReadResult result(Lease lease, long[] ids, List<@Nullable Row> rows, long maxBytes)
      throws SQLException {
    if (bytes(rows) > maxBytes) {
      return new ReadResult.Sizes(
          rows.stream()
              .mapToLong(row -> row == null ? ReadResult.Sizes.ABSENT : row.size())
              .toArray());
    }
    ChunkedReader chunks = ChunkedReader.ofPayloads();
    List<@Nullable Resource> resources = new ArrayList<>(ids.length);
    for (int i = 0; i < ids.length; i++) {
      Row row = rows.get(i);
      if (row == null) {
        resources.add(null);
      } else {
        byte[] payload =
            row.payload() == null ? chunks.request(0, row.size(), ids[i]) : row.payload();
        resources.add(new Resource(ids[i], row.witness(), payload, row.version(), row.owner()));
      }
    }
    chunks.loadFromSnapshot(lease);
    return new ReadResult.Rows(resources);
  }

  private static StoredWitness witness(ResultSet row) throws SQLException {
    return new StoredWitness(
        row.getBytes(3), row.getLong(2), new Metadata(row.getString(5), row.getInt(4)));
  }

  private static long bytes(List<@Nullable Row> rows) {
    long bytes = 0;
    for (Row row : rows) {
      bytes += row == null ? 0 : row.size();
    }
    return bytes;
  }

  /** Puts rows whose first column is an ID into the order of {@code ids}. */
  private static <T> List<@Nullable T> align(long[] ids, ResultSet rows, Lease.Reader<T> reader)
      throws SQLException {
    Map<Long, T> found = new HashMap<>(ids.length * 2);
    while (rows.next()) {
      found.put(rows.getLong(1), reader.read(rows));
    }
    List<@Nullable T> aligned = new ArrayList<>(ids.length);
    for (long id : ids) {
      aligned.add(found.get(id));
    }
    return aligned;
  }
}
