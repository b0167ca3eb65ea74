package io.github.ulda4j.benchmarks;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;

/** Locks the rows of records behind the server's back, as an administrator's transaction does. */
final class RowLocks {
  private final Connection connection;

  RowLocks(String jdbcUrl) {
    try {
      connection = DriverManager.getConnection(jdbcUrl);
      connection.setAutoCommit(false);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  void lock(List<Chain> chains) {
    try (PreparedStatement select =
        connection.prepareStatement(
            "SELECT id FROM ulda_resources WHERE id = ANY (?::bigint[]) FOR UPDATE")) {
      select.setObject(1, chains.stream().map(chain -> chain.id).toArray(String[]::new));
      select.execute();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  void unlock() {
    try {
      connection.rollback();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
