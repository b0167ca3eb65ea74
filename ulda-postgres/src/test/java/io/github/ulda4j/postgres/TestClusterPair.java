package io.github.ulda4j.postgres;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A primary and its streaming replica, which change places at each failover. */
public final class TestClusterPair implements AutoCloseable {
  private static final String WAITING = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

  private final List<TestCluster> hosts = List.of(TestCluster.start(), TestCluster.start());
  private volatile int primary;
  private boolean synchronous;

  /** Starts both, with the replica required for each commit. */
  public TestClusterPair() {
    configure("wal_keep_size = '256MB'");
    configure("wal_retrieve_retry_interval = '100ms'");
    replica().crash();
    rebuildReplica();
    setSynchronous(true);
  }

  /** Returns the JDBC URL of the superuser, which lists both hosts. */
  public String url() {
    return "jdbc:postgresql://127.0.0.1:%d,127.0.0.1:%d/postgres?user=postgres"
            .formatted(hosts.get(0).address().getPort(), hosts.get(1).address().getPort())
        + "&targetServerType=primary&hostRecheckSeconds=0";
  }

  /** Returns both, in the order of the URL. */
  public List<TestCluster> hosts() {
    return hosts;
  }

  /** Returns the one that takes writes. */
  public TestCluster primary() {
    return hosts.get(primary);
  }

  /** Returns the other one. */
  public TestCluster replica() {
    return hosts.get(1 - primary);
  }

  /** Sets whether commits wait for the replica. */
  public void setSynchronous(boolean synchronous) {
    this.synchronous = synchronous;
    configure("synchronous_standby_names = '" + (synchronous ? "*" : "") + "'");
    awaitReplica();
  }

  /** Waits until the replica streams, and has all that the primary has now. */
  public void awaitReplica() {
    awaitTrue(
        "SELECT count(*) > 0 FROM pg_stat_replication WHERE sync_state = '%s' AND flush_lsn >= '%s'"
            .formatted(synchronous ? "sync" : "async", query("SELECT pg_current_wal_lsn()")));
  }

  /** Waits until a statement that calls {@code routine} has committed and waits for the replica. */
  public void awaitWaiting(String routine) {
    awaitTrue("SELECT count(*) > 0" + WAITING + " AND query LIKE '%" + routine + "%'");
  }

  /** Returns how many backends wait for the replica. */
  public int waiting() {
    return Integer.parseInt(query("SELECT count(*)" + WAITING));
  }

  /** Cancels every wait for the replica, as an administrator might. */
  public void cancelWaits() {
    query("SELECT count(pg_cancel_backend(pid))" + WAITING);
  }

  /** Crashes the primary, promotes the replica, started if need be, and makes a new replica. */
  public void failOver() {
    primary().crash();
    replica().restart();
    replica().promote();
    primary = 1 - primary;
    rebuildReplica();
    awaitReplica();
  }

  @Override
  public void close() {
    hosts.forEach(TestCluster::close);
  }

  /** Zonky's binaries lack pg_basebackup, so this follows the manual's low-level recipe. */
  private void rebuildReplica() {
    Path data = replica().dataDirectory();
    try (Connection connection = DriverManager.getConnection(primary().url());
        Statement statement = connection.createStatement()) {
      String options = Files.readString(data.resolve("postmaster.opts"));
      delete(data);
      statement.execute("SELECT pg_start_backup('replica', true, false)");
      copy(primary().dataDirectory(), data);
      ResultSet label =
          statement.executeQuery("SELECT labelfile FROM pg_stop_backup(false, false)");
      label.next();
      Files.writeString(data.resolve("backup_label"), label.getString(1));
      Files.writeString(data.resolve("postmaster.opts"), options);
      Files.writeString(data.resolve("standby.signal"), "");
      Files.writeString(
          data.resolve("postgresql.auto.conf"),
          "primary_conninfo = 'host=127.0.0.1 user=postgres port="
              + primary().address().getPort()
              + "'\n",
          StandardOpenOption.APPEND);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    replica().restart();
  }

  private static void copy(Path from, Path to) throws IOException {
    try {
      if (!from.getFileName().toString().matches("postmaster\\..*|[0-9A-F]{24}.*|xlogtemp.*")) {
        Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES);
      }
      if (Files.isDirectory(from)) {
        try (Stream<Path> children = Files.list(from)) {
          for (Path child : children.toList()) {
            copy(child, to.resolve(child.getFileName()));
          }
        }
      }
    } catch (NoSuchFileException gone) {
      // The primary is running, and replaying its WAL makes up for what it changes meanwhile.
    }
  }

  private static void delete(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }

  private void awaitTrue(String sql) {
    await(sql)
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(20))
        .until(() -> query(sql).equals("t"));
  }

  private void configure(String setting) {
    for (TestCluster host : hosts) {
      query(host, "ALTER SYSTEM SET " + setting);
      query(host, "SELECT pg_reload_conf()");
    }
  }

  private String query(String sql) {
    return query(primary(), sql);
  }

  private static String query(TestCluster host, String sql) {
    try (Connection connection = DriverManager.getConnection(host.url());
        Statement statement = connection.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next()
          ? statement.getResultSet().getString(1)
          : "";
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
