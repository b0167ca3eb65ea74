package io.github.ulda4j.postgres.internal.connection;

import io.github.ulda4j.storage.StorageException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;

/** Says which schema our statements name, and whether they pass through a pooler. */
public final class SchemaBinding {
  /** Serves the first call, which finds the rest out. Assuming a pooler is always safe. */
  static final SchemaBinding UNKNOWN = new SchemaBinding("", true);

  /** Tables that exist already win over the head of the search path, which may have changed. */
  private static final String FIND_SCHEMA =
      """
      SELECT quote_ident(coalesce(
        (SELECT n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
         WHERE c.oid = to_regclass('ulda_schema')),
        current_schema(), ''))""";

  private final String schema;
  private final boolean pooled;
  private final Map<String, String> qualified = new ConcurrentHashMap<>();

  private SchemaBinding(String schema, boolean pooled) {
    this.schema = schema;
    this.pooled = pooled;
  }

  static SchemaBinding discover(Lease lease, @Nullable String searchPath) throws SQLException {
    String schema =
        lease.transaction(
            "READ COMMITTED",
            transaction -> {
              if (searchPath != null) {
                transaction.execute("SELECT set_config('search_path', ?, true)", searchPath);
              }
              return transaction.queryRow(FIND_SCHEMA, row -> row.getString(1));
            });
    if (schema.equals("\"\"")) {
      throw StorageException.unavailable(
          "no schema of the search path (currentSchema) exists and is open to this user");
    }
    return new SchemaBinding(schema, lease.isPooled());
  }

  /** Detects a pooler by the process ID that it gives at login, which is not the backend's. */
  static boolean isPooled(Connection connection) throws SQLException {
    if (!connection.isWrapperFor(PGConnection.class)) {
      return false;
    }
    try (Statement statement = connection.createStatement()) {
      keepUnnamed(statement);
      ResultSet row = statement.executeQuery("SELECT pg_backend_pid()");
      return row.next() && row.getInt(1) != connection.unwrap(PGConnection.class).getBackendPID();
    }
  }

  /** Keeps the driver from preparing a statement under a name, which outlasts its transaction. */
  static void keepUnnamed(Statement statement) throws SQLException {
    if (statement.isWrapperFor(PGStatement.class)) {
      statement.unwrap(PGStatement.class).setPrepareThreshold(0);
    }
  }

  /** Returns the schema's name, quoted for SQL. */
  public String schema() {
    return schema;
  }

  /** Returns whether each transaction may get another session, where named statements are lost. */
  boolean pooled() {
    return pooled;
  }

  /** Returns the first half of every advisory lock's key, which keeps schemas apart. */
  public int lockSpace() {
    return ("ulda4j " + schema).hashCode() & Integer.MAX_VALUE;
  }

  String qualify(String sql) {
    return qualified.computeIfAbsent(sql, template -> template.replace("@schema@", schema));
  }
}
