package io.github.ulda4j.postgres.internal.connection;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call's use of a connection, in auto-commit mode and with a deadline.
 *
 * <p>Past the deadline the connection is aborted. A socket timeout would not end a blocked send,
 * and a query timeout would reveal a commit that the synchronous replica lacks.
 */
public final class Lease {
  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final long NANOS_PER_BYTE = 1_000_000_000 / (4 << 20);
  private static final int BYTES_PER_ROW = 1024;
  private static final Duration PAUSE = Duration.ofMillis(5);

  private static final String SIZE_OF_RECORDS =
      "SELECT pg_relation_size(to_regclass(? || '.ulda_resources'))";

  /** The settings are looked up by name, because transaction_timeout is new in PostgreSQL 17. */
  private static final String LIFT_TIME_LIMITS =
      """
      SELECT set_config(name, '0', true) FROM pg_settings
      WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')""";

  /** Turns a result into a value. */
  public interface Reader<T> {
    T read(ResultSet rows) throws SQLException;
  }

  /** What a call does with its lease. */
  public interface Work<T> {
    T run(Lease lease) throws SQLException;
  }

  /** Code that calls the host's sink or source. */
  public interface HostCode<T> {
    T run() throws IOException;
  }

  private final Connection connection;
  private final SchemaBinding binding;
  private final Duration timeout;
  private final long start = System.nanoTime();
  private volatile long allowedNanos;
  private volatile boolean clockStopped;
  private volatile boolean aborted;
  private boolean manualCommit;

  @GuardedBy("this")
  private boolean released;

  Lease(Connection connection, SchemaBinding binding, Duration timeout) {
    this.connection = connection;
    this.binding = binding;
    this.timeout = timeout;
    allowedNanos = timeout.toNanos();
  }

  void begin() throws SQLException {
    manualCommit = !connection.getAutoCommit();
    if (manualCommit) {
      connection.setAutoCommit(true);
    }
  }

  /** Moves the deadline to allow for this much work. */
  public void allow(long rows, long bytes) {
    allow(Duration.ofNanos((rows * BYTES_PER_ROW + bytes) * NANOS_PER_BYTE));
  }

  /** Moves the deadline by this much. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the borrower writes it.
  public void allow(Duration time) {
    allowedNanos += time.toNanos();
  }

  /** Moves the deadline to allow for a statement that may visit every record. */
  public void allowScanOfRecords() throws SQLException {
    allow(0, queryRow(SIZE_OF_RECORDS, row -> row.getLong(1), binding.schema()));
  }

  /** Runs the host's own code without a deadline, and then starts the deadline afresh. */
  public <T> T untimed(HostCode<T> hostCode) {
    clockStopped = true;
    try {
      return hostCode.run();
    } catch (IOException | RuntimeException e) {
      throw new HostFailure(e);
    } finally {
      allowedNanos = System.nanoTime() - start + timeout.toNanos();
      clockStopped = false;
    }
  }

  public <T> T query(String sql, Reader<T> reader, @Nullable Object... arguments)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(binding.qualify(sql))) {
      bind(statement, arguments);
      try (ResultSet rows = statement.executeQuery()) {
        Failures.requireReplicated(statement);
        return reader.read(rows);
      }
    }
  }

  /** Runs a query that gives exactly one row. */
  public <T> T queryRow(String sql, Reader<T> reader, @Nullable Object... arguments)
      throws SQLException {
    return query(
        sql,
        rows -> {
          rows.next();
          return reader.read(rows);
        },
        arguments);
  }

  /** Runs a query, and reads each of its rows. */
  public <T> List<T> queryRows(String sql, Reader<T> reader, @Nullable Object... arguments)
      throws SQLException {
    return query(
        sql,
        rows -> {
          List<T> all = new ArrayList<>();
          while (rows.next()) {
            all.add(reader.read(rows));
          }
          return all;
        },
        arguments);
  }

  public void execute(String sql, @Nullable Object... arguments) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(binding.qualify(sql))) {
      bind(statement, arguments);
      statement.execute();
      Failures.requireReplicated(statement);
    }
  }

  /** Runs statements that have no parameters, and are not worth preparing. */
  public void script(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      SchemaBinding.keepUnnamed(statement);
      statement.setEscapeProcessing(false);
      statement.execute(binding.qualify(sql));
      Failures.requireReplicated(statement);
    }
  }

  /** Repeats a query until it gives no row, and returns false if that takes too long. */
  public boolean awaitNoRow(Duration limit, String sql, Object... arguments) throws SQLException {
    long began = System.nanoTime();
    while (query(sql, ResultSet::next, arguments)) {
      if (System.nanoTime() - began > limit.toNanos()) {
        return false;
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
    return true;
  }

  /** Runs a transaction without the driver's commit(), whose named statement fails in PgBouncer. */
  public <T> T transaction(String mode, Work<T> work) throws SQLException {
    boolean committed = false;
    try {
      script("BEGIN ISOLATION LEVEL " + mode);
      script("SET LOCAL idle_in_transaction_session_timeout = " + timeout.toMillis());
      T result = work.run(this);
      script("COMMIT");
      committed = true;
      return result;
    } finally {
      if (!committed && !succeeds("ROLLBACK")) {
        abort();
      }
    }
  }

  /** Runs a transaction that PostgreSQL does not end for its length, or for its pauses. */
  public <T> T longTransaction(String mode, Work<T> work) throws SQLException {
    return transaction(
        mode,
        transaction -> {
          script(LIFT_TIME_LIMITS);
          return work.run(transaction);
        });
  }

  /** Returns the connection, for the host's code to write in this lease's transaction. */
  public Connection connection() {
    return connection;
  }

  boolean isPooled() throws SQLException {
    return SchemaBinding.isPooled(connection);
  }

  /**
   * Translates a failure. An error proves that nothing was committed only if the session is still
   * alive, because one that ends the session can come after the commit.
   */
  StorageException explain(SQLException e) {
    String message = "PostgreSQL: " + Failures.describe(e);
    if (Failures.state(e).equals(Failures.READ_ONLY)) {
      // A read-only transaction has written nothing, whatever becomes of its session.
      return StorageException.unavailable(message);
    }
    if (isOverdue()) {
      return StorageException.unknown(
          "PostgreSQL did not answer in time (SQLState " + Failures.state(e) + ")");
    }
    return Failures.isRefusal(e) && succeeds("SELECT 1")
        ? StorageException.rolledBack(message)
        : StorageException.unknown(message);
  }

  boolean isOverdue() {
    return !clockStopped && System.nanoTime() - start > allowedNanos;
  }

  /** Breaks the connection, unless it has been given back. Any thread may call this. */
  synchronized void abort() {
    if (!released && !aborted) {
      aborted = true;
      try {
        connection.abort(Runnable::run);
      } catch (SQLException e) {
        LOG.debug("Could not abort a connection: {}", Failures.describe(e));
      }
    }
  }

  /** Gives the connection back as it came. A failure to do so does not change the call's result. */
  synchronized void release() {
    released = true;
    try (connection) {
      if (manualCommit && !aborted) {
        connection.setAutoCommit(false);
      }
    } catch (SQLException e) {
      LOG.debug("Could not give a connection back: {}", Failures.describe(e));
    }
  }

  private boolean succeeds(String sql) {
    try {
      script(sql);
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  private void bind(PreparedStatement statement, @Nullable Object[] arguments) throws SQLException {
    if (binding.pooled()) {
      SchemaBinding.keepUnnamed(statement);
    }
    for (int i = 0; i < arguments.length; i++) {
      statement.setObject(i + 1, arguments[i]);
    }
  }
}
