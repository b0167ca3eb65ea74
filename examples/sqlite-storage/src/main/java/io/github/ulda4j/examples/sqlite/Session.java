package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.sqlite.Function;
import org.sqlite.SQLiteConfig;

/** One connection, opened on first use, and the statements that it has prepared. */
final class Session implements AutoCloseable {
  /** Statements to run on a session. */
  interface Work<T> {
    T run(Session session) throws SQLException;
  }

  /** Makes a value of the current row. */
  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final String url;
  private final SQLiteConfig config;
  private final boolean durable;
  private final Map<String, PreparedStatement> statements = new HashMap<>();
  private @Nullable Connection connection;
  private boolean closed;

  Session(Path file, SQLiteConfig config) {
    this(file.toUri(), config, false);
  }

  private Session(URI file, SQLiteConfig config, boolean durable) {
    this.url = "jdbc:sqlite:" + file; // In a plain path, "?" would start the options.
    this.config = config;
    this.durable = durable;
  }

  /** Returns a session whose commits and checkpoints survive a power cut. */
  static Session durable(URI file) {
    SQLiteConfig config = new SQLiteConfig();
    config.setBusyTimeout(WriteAheadLog.BUSY_MILLIS);
    config.setGetGeneratedKeys(false); // The driver would run a query after each insert.
    return new Session(file, config, true);
  }

  /** Returns a session that cannot change the file. */
  static Session readOnly(URI file) {
    SQLiteConfig config = new SQLiteConfig();
    config.setReadOnly(true);
    config.setTempStore(SQLiteConfig.TempStore.MEMORY);
    config.setBusyTimeout(WriteAheadLog.BUSY_MILLIS);
    return new Session(file, config, false);
  }

  /**
   * Names the file so that SQLite reads it alone: it takes no lock, and opens or creates no log.
   */
  static URI withoutLog(Path file) {
    return URI.create(file.toUri() + "?immutable=1");
  }

  /**
   * Runs the work. Any failure drops the connection, which undoes an open transaction and replaces
   * the prepared statement that the driver discards after an error. A quota's refusal only rolls
   * back, since one client can cause any number of them.
   */
  synchronized <T> T run(Work<T> work) throws SQLException {
    if (closed) {
      throw closed();
    }
    try {
      return work.run(this);
    } catch (Throwable e) {
      if (e instanceof StorageException refusal && !refusal.ownersOverQuota().isEmpty()) {
        run(session -> session.update("ROLLBACK"));
      } else {
        disconnect();
      }
      throw e;
    }
  }

  /** Runs work that writes nothing. */
  <T> T read(Work<T> work) {
    try {
      return run(work);
    } catch (SQLException e) {
      throw StorageException.unavailable("SQLite could not read: " + e.getMessage());
    }
  }

  static StorageException closed() {
    return StorageException.unavailable("the storage is closed");
  }

  ResultSet query(String sql, @Nullable Object... parameters) throws SQLException {
    return bind(sql, parameters).executeQuery();
  }

  <T> List<T> list(RowReader<T> reader, String sql, @Nullable Object... parameters)
      throws SQLException {
    List<T> values = new ArrayList<>();
    try (ResultSet row = query(sql, parameters)) {
      while (row.next()) {
        values.add(reader.read(row));
      }
    }
    return values;
  }

  /** Returns the first value of the first row. */
  long number(String sql) throws SQLException {
    try (ResultSet row = query(sql)) {
      return row.getLong(1);
    }
  }

  /** Returns the number of rows changed. */
  int update(String sql, @Nullable Object... parameters) throws SQLException {
    PreparedStatement statement = bind(sql, parameters);
    int rows = statement.executeUpdate();
    statement.clearParameters(); // Or the statement keeps the payload and a native copy of it.
    return rows;
  }

  /** Lets this connection's statements call a function. */
  void define(String name, Function function) throws SQLException {
    Function.create(connection(), name, function);
  }

  /** Runs several statements. A prepared one would stop after the first. */
  void script(String sql) throws SQLException {
    try (Statement statement = connection().createStatement()) {
      statement.executeUpdate(sql);
    }
  }

  private Connection connection() throws SQLException {
    if (connection == null) {
      connection = config.createConnection(url);
      if (durable) {
        Durability.require(this);
        script("PRAGMA wal_autocheckpoint = " + WriteAheadLog.CHECKPOINT_PAGES);
      }
    }
    return connection;
  }

  private PreparedStatement bind(String sql, @Nullable Object[] parameters) throws SQLException {
    PreparedStatement statement = statements.get(sql);
    if (statement == null) {
      statement = connection().prepareStatement(sql);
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
