package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.sqlite.Function;

/**
 * Passes one payload to a stream. SQLite loads the payload whole, outside the heap, and again after
 * each row that a statement returns or stores. So the pieces leave through this function and not as
 * rows, and their starts are materialized first.
 */
final class PayloadPieces extends Function {
  private static final int PIECE_BYTES = 256 << 10;

  /** All pieces come from one statement, so that they belong to one version of the record. */
  private static final String COPY =
      """
      WITH RECURSIVE piece (start) AS MATERIALIZED (
        SELECT 0 UNION ALL SELECT start + ?2 FROM piece
        WHERE start + ?2 < (SELECT length(payload) FROM resource WHERE id = ?1))
      SELECT count(pass_on(substr(payload, start + 1, ?2))),
        witness, version, owner, length(payload)
      FROM resource LEFT JOIN ownership USING (id) CROSS JOIN piece
      WHERE id = ?1 AND NOT EXISTS (SELECT * FROM lifetime WHERE id = ?1 AND expires_at <= ?3)""";

  private final OutputStream target;
  private @Nullable IOException failure;

  PayloadPieces(OutputStream target) {
    this.target = target;
  }

  /** Throws {@link UncheckedIOException} if the stream fails. */
  Optional<StoredWitness> read(Session session, long id) throws SQLException {
    session.define("pass_on", this);
    try (ResultSet row = session.query(COPY, id, PIECE_BYTES, System.currentTimeMillis())) {
      return row.getLong(1) == 0 ? Optional.empty() : Optional.of(Records.witness(row));
    } catch (SQLException e) {
      if (failure != null) {
        throw new UncheckedIOException(failure);
      }
      throw e;
    }
  }

  @Override
  protected void xFunc() throws SQLException {
    byte[] piece = value_blob(0);
    try {
      // SQLite gives null for the only piece of an empty payload.
      if (piece != null) {
        target.write(piece);
      }
      result(1);
    } catch (IOException e) {
      failure = e;
      error("the stream failed");
    }
  }
}
