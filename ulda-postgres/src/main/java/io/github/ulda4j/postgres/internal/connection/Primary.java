package io.github.ulda4j.postgres.internal.connection;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/**
 * Connects to the writable host of a URL.
 *
 * <p>The driver passes over a host that says at login that it is a standby. PgBouncer repeats there
 * what it first heard, also after the host has been promoted. So when the driver finds no primary,
 * each host is asked.
 */
final class Primary {
  private static final String PREFIX = "jdbc:postgresql://";

  private Primary() {}

  static Connection connect(String url, Properties properties) throws SQLException {
    try {
      return requireNonNull(new Driver().connect(url, properties));
    } catch (SQLException notFound) {
      int end = url.indexOf('/', PREFIX.length());
      String[] hosts = url.substring(PREFIX.length(), end).split(",", -1);
      if (Failures.foundNoPrimary(notFound) || (hosts.length > 1 && Failures.isOutage(notFound))) {
        for (String host : hosts) {
          Connection connection = connectIfWritable(PREFIX + host + url.substring(end), properties);
          if (connection != null) {
            return connection;
          }
        }
      }
      throw notFound;
    }
  }

  private static @Nullable Connection connectIfWritable(String url, Properties properties) {
    Properties anyHost = new Properties();
    anyHost.putAll(properties);
    anyHost.setProperty("targetServerType", "any");
    try {
      Connection connection = requireNonNull(new Driver().connect(url, anyHost));
      boolean writable = false;
      try (Statement statement = connection.createStatement()) {
        SchemaBinding.keepUnnamed(statement);
        writable =
            statement
                .executeQuery("SELECT WHERE current_setting('transaction_read_only') = 'off'")
                .next();
        return writable ? connection : null;
      } finally {
        if (!writable) {
          connection.close();
        }
      }
    } catch (SQLException unreachable) {
      // The driver's own failure, about all hosts, is the one to report.
      return null;
    }
  }
}
