package io.github.ulda4j.postgres.internal.connection;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.postgres.internal.socket.AbortableSockets;
import io.github.ulda4j.postgres.internal.url.DatabaseUrl;
import io.github.ulda4j.storage.StorageException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;

/** The pool that the adapter opens for a URL. */
public final class OwnPool implements Connections {
  private static final int UPKEEP_CONNECTIONS = 2;
  private static final Duration RECONNECT_PAUSE = Duration.ofMillis(200);
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration PROBE_PAUSE = Duration.ofMillis(50);

  private final String url;
  private final Properties properties = new Properties();
  private final Duration timeout;
  private final HikariDataSource pool;
  private volatile boolean closed;

  /** Whether the last attempt to connect went on failing for the whole timeout. */
  private volatile boolean down;

  public OwnPool(DatabaseUrl url, Settings settings, Threads threads) {
    this.url = url.jdbc();
    timeout = settings.waitTimeout();
    String seconds = Long.toString(timeout.plusMillis(999).toSeconds());
    properties.setProperty("ApplicationName", "ulda4j");
    properties.setProperty("connectTimeout", seconds);
    properties.setProperty("socketTimeout", seconds);
    properties.setProperty("socketFactory", AbortableSockets.Factory.class.getName());
    // The driver would take the first host that answers, and a standby lacks the latest writes.
    properties.setProperty("targetServerType", "primary");
    properties.setProperty("tcpKeepAlive", "true");
    properties.setProperty("prepareThreshold", "1");
    properties.setProperty("maxSendBufferSize", "131072");
    properties.putAll(url.properties());
    if (url.addresses().socketDirectory() != null) {
      properties.setProperty(AbortableSockets.DIRECTORY, url.addresses().socketDirectory());
    }
    properties.setProperty("logServerErrorDetail", "false");
    try {
      connect().close();
    } catch (SQLException e) {
      throw StorageException.unavailable(
          "cannot connect to PostgreSQL at " + url.hosts() + ": " + Failures.describe(e));
    }

    HikariConfig config = new HikariConfig();
    config.setPoolName("ulda-postgres");
    config.setDataSource(new Reconnecting());
    config.setThreadFactory(threads);
    config.setMaximumPoolSize(settings.connections() + UPKEEP_CONNECTIONS);
    // An unused pool neither checks nor renews connections, so that a serverless database can
    // sleep.
    config.setMinimumIdle(0);
    config.setKeepaliveTime(0);
    config.setIdleTimeout(IDLE_TIMEOUT.toMillis());
    config.setConnectionTimeout(timeout.toMillis());
    config.setValidationTimeout(Math.min(1000, timeout.toMillis()));
    config.setInitializationFailTimeout(-1);
    pool = new HikariDataSource(config);
  }

  @Override
  public Connection borrow() throws SQLException {
    if (down && pool.getHikariPoolMXBean().getTotalConnections() == 0) {
      // Commands that queue for one resource would otherwise each wait the timeout out, in turn.
      LockSupport.parkNanos(PROBE_PAUSE.toNanos());
      connect().close();
    }
    return pool.getConnection();
  }

  @Override
  public synchronized void addOne() {
    pool.setMaximumPoolSize(pool.getMaximumPoolSize() + 1);
  }

  @Override
  public void suspectAll() {
    pool.getHikariPoolMXBean().softEvictConnections();
  }

  @Override
  public void close() {
    closed = true;
    pool.close();
  }

  private Connection connect() throws SQLException {
    Connection connection = Primary.connect(url, properties);
    try {
      if (SchemaBinding.isPooled(connection)) {
        // The pool's own check of a connection would otherwise be a named statement.
        connection.unwrap(PGConnection.class).setPrepareThreshold(0);
      }
      // The socket timeout was for logging in. From here on each lease has a deadline.
      connection.setNetworkTimeout(Runnable::run, 0);
      down = false;
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  /** Retries at a steady pace, where HikariCP would soon wait five seconds between attempts. */
  @SuppressWarnings("serial") // It is never serialised.
  private final class Reconnecting extends PGSimpleDataSource {
    @Override
    public Connection getConnection() throws SQLException {
      long start = System.nanoTime();
      while (true) {
        try {
          return connect();
        } catch (SQLException e) {
          if (closed || !Failures.isOutage(e) || System.nanoTime() - start > timeout.toNanos()) {
            down = true;
            throw e;
          }
          LockSupport.parkNanos(RECONNECT_PAUSE.toNanos());
        }
      }
    }
  }
}
