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
  static final int VERSION = 2;

  /** Asks the catalog itself: a cached lookup could miss what the lock's last holder created. */
  private static final String EXISTS =
      "SELECT FROM pg_tables WHERE quote_ident(schemaname) = ? AND tablename = 'ulda_schema'";

  private static final String REVOKE_DEFAULT_GRANTS = "CALL @schema@.ulda_revoke_default_grants()";

  private Schema() {}

  /** Needs no right beyond using the tables, when the schema is current. */
  static void migrate(Lease lease, SchemaBinding binding) throws SQLException {
    try {
      if (storedVersion(lease, binding) < VERSION) {
        runSteps(lease, binding);
      }
    } catch (SQLException e) {
      if (Failures.state(e).equals(Failures.INSUFFICIENT_PRIVILEGE)) {
        throw StorageException.unavailable(
            "PostgreSQL: "
                + Failures.describe(e)
                + "; it needs a GRANT on the ulda_* tables, and the start that creates or migrates"
                + " them needs their owner, with CREATE on the schema");
      }
      throw e;
    }
    lease.execute(REVOKE_DEFAULT_GRANTS);
  }

  private static void runSteps(Lease lease, SchemaBinding binding) throws SQLException {
    lease.transaction(
        "READ COMMITTED",
        transaction -> {
          transaction.execute("SELECT pg_advisory_xact_lock(?, 0)", binding.lockSpace());
          for (int step = storedVersion(transaction, binding) + 1; step <= VERSION; step++) {
            transaction.script(script(step));
          }
          transaction.execute("UPDATE @schema@.ulda_schema SET version = ?", VERSION);
          // Before the commit, so that new tables are never open to the wrong roles.
          transaction.execute(REVOKE_DEFAULT_GRANTS);
          return VERSION;
        });
  }

  private static int storedVersion(Lease lease, SchemaBinding binding) throws SQLException {
    if (!lease.query(EXISTS, ResultSet::next, binding.schema())) {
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
