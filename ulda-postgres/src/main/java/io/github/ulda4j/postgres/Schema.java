package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Brings the tables and routines up to date. Step n is the resource {@code schema-n.sql}. */
final class Schema {
  static final int VERSION = 1;

  /** Asks the catalog itself: a cached lookup could miss what the lock's last holder created. */
  private static final String EXISTS =
      "SELECT FROM pg_tables WHERE quote_ident(schemaname) = ? AND tablename = 'ulda_schema'";

  private Schema() {}

  /** Writes nothing, and so needs no right to, when the schema is current. */
  static void migrate(Lease lease, Dialect dialect) throws SQLException {
    if (storedVersion(lease, dialect) == VERSION) {
      return;
    }
    lease.transaction(
        "READ COMMITTED",
        transaction -> {
          transaction.execute("SELECT pg_advisory_xact_lock(?, 0)", dialect.lockSpace());
          for (int step = storedVersion(transaction, dialect) + 1; step <= VERSION; step++) {
            transaction.script(script(step));
            transaction.execute("UPDATE @schema@.ulda_schema SET version = ?", step);
          }
          return VERSION;
        });
  }

  private static int storedVersion(Lease lease, Dialect dialect) throws SQLException {
    if (!lease.query(EXISTS, ResultSet::next, dialect.schema())) {
      return 0;
    }
    int version =
        lease.queryRow("SELECT max(version) FROM @schema@.ulda_schema", row -> row.getInt(1));
    if (version > VERSION) {
      throw StorageException.unavailable(
          "the database has schema version "
              + version
              + ", newer than version "
              + VERSION
              + " that this server knows: upgrade the server");
    }
    return version;
  }

  private static String script(int step) {
    try (InputStream in = Schema.class.getResourceAsStream("schema-" + step + ".sql")) {
      return new String(requireNonNull(in).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
