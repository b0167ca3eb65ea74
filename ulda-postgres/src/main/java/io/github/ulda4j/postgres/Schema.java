package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the tables and routines up to date. Step n turns format n - 1 into format n. */
final class Schema {
  private static final Logger LOG = LoggerFactory.getLogger(Schema.class);

  /** The scripts of each step. */
  private static final List<List<String>> STEPS =
      List.of(
          List.of("schema-1.sql"),
          List.of(
              "schema-2.sql",
              "schema-2-owners.sql",
              "schema-2-logging.sql",
              "schema-2-writes.sql",
              "schema-2-administration.sql"),
          List.of("schema-3.sql"));

  static final int VERSION = STEPS.size();

  /** Asks the catalog itself: a cached lookup could miss what the lock's last holder created. */
  private static final String EXISTS =
      "SELECT FROM pg_tables WHERE quote_ident(schemaname) = ? AND tablename = 'ulda_schema'";

  private static final String REVOKE_DEFAULT_GRANTS =
      "CALL @schema@.ulda_revoke_default_grants(NULL)";

  /** What to do about a schema that has none of the tables. */
  enum IfAbsent {
    CREATE,
    FAIL
  }

  private Schema() {}

  /** Needs no right beyond using the tables, when the schema is current. */
  static void migrate(Lease lease, SchemaBinding binding, IfAbsent ifAbsent) throws SQLException {
    try {
      int stored = storedVersion(lease, binding);
      if (stored == 0 && ifAbsent == IfAbsent.FAIL) {
        throw StorageException.unavailable(
            "there are no ulda4j tables in the schema "
                + binding.schema()
                + " of the database "
                + lease.queryRow("SELECT current_database()", row -> row.getString(1))
                + "; check the URL's database and currentSchema");
      }
      if (stored < VERSION) {
        logRevoked(runSteps(lease, binding));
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
    logRevoked(revokeDefaultGrants(lease));
  }

  /** Returns the default grants that it has revoked. */
  private static String[] runSteps(Lease lease, SchemaBinding binding) throws SQLException {
    return lease.transaction(
        "READ COMMITTED",
        transaction -> {
          transaction.execute("SELECT pg_advisory_xact_lock(?, 0)", binding.lockSpace());
          int stored = storedVersion(transaction, binding);
          for (List<String> step : STEPS.subList(stored, VERSION)) {
            for (String name : step) {
              transaction.script(script(name));
            }
          }
          if (stored == 0) {
            Indexes.BY_OWNER.createOnEmptyTable(transaction);
          }
          transaction.execute("UPDATE @schema@.ulda_schema SET version = ?", VERSION);
          // Before the commit, so that new tables are never open to the wrong roles.
          return revokeDefaultGrants(transaction);
        });
  }

  private static String[] revokeDefaultGrants(Lease lease) throws SQLException {
    return lease.queryRow(REVOKE_DEFAULT_GRANTS, row -> (String[]) row.getArray(1).getArray());
  }

  private static void logRevoked(String[] grants) {
    for (String grant : grants) {
      LOG.warn(
          "Revoked the default privileges of {}. If that role needs these tables, GRANT them again",
          grant);
    }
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

  private static String script(String name) {
    try (InputStream in = Schema.class.getResourceAsStream(name)) {
      return new String(requireNonNull(in).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
