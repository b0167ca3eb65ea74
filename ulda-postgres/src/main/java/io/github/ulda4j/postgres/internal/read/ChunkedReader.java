package io.github.ulda4j.postgres.internal.read;

import io.github.ulda4j.postgres.internal.connection.Lease;
import java.io.OutputStream;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Fills arrays from ranges of stored values, a few MiB at a time. However large a value is, the
 * heap then holds it once, even behind PgBouncer, where results arrive as hexadecimal text.
 */
public final class ChunkedReader {
  private static final int PIECE_BYTES = 256 << 10;
  private static final int TRIP_BYTES = 4 << 20;

  /**
   * A copy to a stream takes less, because several run at once and no budget counts their memory.
   */
  private static final int COPY_TRIP_BYTES = 1 << 20;

  private record Piece(long[] key, int start, int size, byte[] target, int offset) {}

  private final String sql;
  private final List<Piece> pieces = new ArrayList<>();

  /**
   * Takes a query that returns one row for each piece, in order. Its parameters are an array for
   * each part of the keys, one of starts and one of sizes.
   */
  public ChunkedReader(String sql) {
    this.sql = sql;
  }

  /** Returns a reader whose keys are the IDs of records. */
  public static ChunkedReader ofPayloads() {
    return new ChunkedReader("SELECT * FROM @schema@.ulda_payload_pieces(?, ?, ?)");
  }

  /** Writes a payload to a stream, from the snapshot that it was found in. */
  static void copyPayload(Lease snapshot, long id, int size, OutputStream target)
      throws SQLException {
    for (int start = 0; start < size; ) {
      ChunkedReader trip = ofPayloads();
      List<byte[]> pieces = new ArrayList<>();
      int end = start + Math.min(COPY_TRIP_BYTES, size - start);
      for (; start < end; start += PIECE_BYTES) {
        pieces.add(trip.request(start, Math.min(PIECE_BYTES, end - start), id));
      }
      trip.loadFromSnapshot(snapshot);
      snapshot.untimed(
          () -> {
            for (byte[] piece : pieces) {
              target.write(piece);
            }
            return true;
          });
    }
  }

  /** Returns an array that {@link #load} will fill. */
  public byte[] request(int start, int size, long... key) {
    byte[] target = new byte[size];
    for (int offset = 0; offset < size; offset += PIECE_BYTES) {
      int length = Math.min(PIECE_BYTES, size - offset);
      pieces.add(new Piece(key, start + offset, length, target, offset));
    }
    return target;
  }

  /** Fills the arrays, and returns false if a value no longer exists. */
  public boolean load(Lease lease) throws SQLException {
    int next = 0;
    while (next < pieces.size()) {
      int first = next;
      int bytes = 0;
      while (next < pieces.size() && bytes < TRIP_BYTES) {
        bytes += pieces.get(next++).size();
      }
      List<Piece> trip = pieces.subList(first, next);
      lease.allow(trip.size(), bytes);
      if (!lease.query(sql, rows -> fill(trip, rows), parameters(trip))) {
        return false;
      }
    }
    return true;
  }

  /** Fills the arrays, in the snapshot that their values were found in. */
  public void loadFromSnapshot(Lease lease) throws SQLException {
    if (!load(lease)) {
      throw new IllegalStateException("a record vanished from its snapshot");
    }
  }

  private static Object[] parameters(List<Piece> trip) {
    List<Object> arrays = new ArrayList<>();
    for (int i = 0; i < trip.get(0).key().length; i++) {
      int part = i;
      arrays.add(trip.stream().mapToLong(piece -> piece.key()[part]).toArray());
    }
    arrays.add(trip.stream().mapToInt(Piece::start).toArray());
    arrays.add(trip.stream().mapToInt(Piece::size).toArray());
    return arrays.toArray();
  }

  private static boolean fill(List<Piece> trip, ResultSet rows) throws SQLException {
    for (Piece piece : trip) {
      byte[] bytes = rows.next() ? rows.getBytes(1) : null;
      if (bytes == null) {
        return false;
      }
      System.arraycopy(bytes, 0, piece.target(), piece.offset(), piece.size());
    }
    return true;
  }
}
