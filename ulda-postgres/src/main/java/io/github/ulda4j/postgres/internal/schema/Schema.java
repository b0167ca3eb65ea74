package io.github.ulda4j.postgres.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.SchemaBinding;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings the tables and routines up to date. The script format-n.sql turns the tables of format n -
 * 1 into those of format n. The routines hold no data, so every migration ends by installing the
 * current ones. A change to a routine therefore needs a new format too.
 */
public final class Schema {
  private static final Logger LOG = LoggerFactory.getLogger(Schema.class);

  private static final int VERSION = 3;

  /** The files of the routines. An SQL function must come after those that it calls. */
  private static final List<String> TOPICS =
      List.of(
          "basics",
          "replica",
          "expiry",
          "reads",
          "usage",
          "members",
          "log",
          "journal",
          "writes",
          "administration",
          "privileges");

  /** This reads the catalog, because a cached lookup could miss a table that was just created. */
  private static final String EXISTS =
      "SELECT FROM pg_tables WHERE quote_ident(schemaname) = ? AND tablename = 'ulda_schema'";

  private static final String REVOKE_DEFAULT_GRANTS =
      "CALL @schema@.ulda_revoke_default_grants(NULL)";

  /** What to do about a schema that has none of the tables. */
  public enum IfAbsent {
    CREATE,
    FAIL
  }

  private Schema() {}

  /** If the schema is current, the user needs only the right to use the tables. */
  public static void migrate(
      Lease lease, SchemaBinding binding, IfAbsent ifAbsent, boolean mayUpgrade)
      throws SQLException {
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
      boolean isOlder = stored > 0 && stored < VERSION;
      if (isOlder && !mayUpgrade) {
        throw StorageException.unavailable(
            "the database has schema version "
                + stored
                + ", and migrating it would stop the servers of that release: use that release's"
                + " tools, or upgrade the servers first");
      }
      if (stored < VERSION) {
        logRevoked(runSteps(lease, binding));
      }
      if (isOlder) {
        LOG.info("Migrated the tables from format {} to format {}", stored, VERSION);
      }
    } catch (SQLException e) {
      if (Failures.state(e).equals(Failures.LOCK_TIMEOUT)) {
        throw StorageException.unavailable(
            "PostgreSQL: "
                + Failures.describe(e)
                + "; the tables are unchanged, so start again once pg_dump or whatever else"
                + " uses them has ended");
      }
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
          return stored == VERSION ? new String[0] : upgrade(transaction, stored);
        });
  }

  private static String[] upgrade(Lease transaction, int stored) throws SQLException {
    // Other users of the tables queue behind our wait for them, so that wait must be short.
    transaction.script("SET LOCAL lock_timeout = '3s'");
    if (stored > 0) {
      transaction.allowScanOfRecords();
    }
    for (int format = stored + 1; format <= VERSION; format++) {
      transaction.script(script("format-" + format));
    }
    for (String topic : TOPICS) {
      transaction.script(script(topic));
    }
    transaction.execute("UPDATE @schema@.ulda_schema SET version = ?", VERSION);
    // The grants are settled before the commit, so new tables are never open to the wrong roles.
    String[] revoked = revokeDefaultGrants(transaction);
    if (stored == 0) {
      Indexes.BY_OWNER.createOnEmptyTable(transaction);
    } else {
      transaction.execute("CALL @schema@.ulda_inherit_grants(?)", stored);
    }
    return revoked;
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
    try (InputStream in = Schema.class.getResourceAsStream(name + ".sql")) {
      return new String(requireNonNull(in).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
