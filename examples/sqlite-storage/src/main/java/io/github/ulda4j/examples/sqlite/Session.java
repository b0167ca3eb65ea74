package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/** One connection, opened on first use, and the statements that it has prepared. */
final class Session implements AutoCloseable {
  /** Statements to run on a session. */
  interface Work<T> {
    T run(Session session) throws SQLException;
  }

  private final String url;
  private final SQLiteConfig config;
  private final Map<String, PreparedStatement> statements = new HashMap<>();
  private @Nullable Connection connection;
  private boolean closed;

  Session(Path file, SQLiteConfig config) {
    this.url = "jdbc:sqlite:" + file.toUri(); // In a plain path, "?" would start the options.
    this.config = config;
  }

  /**
   * Runs the work. Any failure drops the connection, which undoes an open transaction and replaces
   * the prepared statement that the driver discards after an error.
   */
  synchronized <T> T run(Work<T> work) throws SQLException {
    if (closed) {
      throw StorageException.unavailable("the storage is closed");
    }
    try {
      return work.run(this);
    } catch (Throwable e) {
      disconnect();
      throw e;
    }
  }

  ResultSet query(String sql, Object... parameters) throws SQLException {
    return bind(sql, parameters).executeQuery();
  }

  /** Returns the first value of the first row. */
  long number(String sql) throws SQLException {
    try (ResultSet row = query(sql)) {
      return row.getLong(1);
    }
  }

  /** Returns the number of rows changed. */
  int update(String sql, Object... parameters) throws SQLException {
    PreparedStatement statement = bind(sql, parameters);
    int rows = statement.executeUpdate();
    statement.clearParameters(); // Otherwise it keeps the payload, and a native copy of it.
    return rows;
  }

  private PreparedStatement bind(String sql, Object[] parameters) throws SQLException {
    if (connection == null) {
      connection = config.createConnection(url);
    }
    PreparedStatement statement = statements.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql);
      statements.put(sql, statement);
    }
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }

  private void disconnect() {
    Connection open = connection;
    connection = null;
    statements.clear();
    try {
      if (open != null) {
        open.close();
      }
    } catch (SQLException e) {
      throw StorageException.unknown("SQLite could not close: " + e.getMessage());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    disconnect();
  }
}
