package io.github.ulda4j.cluster;

import static org.awaitility.Awaitility.await;

import io.github.ulda4j.postgres.PgBouncer;
import io.github.ulda4j.postgres.TestCluster;
import io.github.ulda4j.postgres.TestClusterPair;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.UldaClient;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Three server processes on one schema of a PostgreSQL and its replica, which run with fsync on.
 */
final class Cluster implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(150);

  final TestClusterPair postgres;
  final TestDatabase database;
  final List<Server> servers;
  private final List<PgBouncer> poolers;

  private Cluster(TestClusterPair postgres, boolean pooled) {
    this.postgres = postgres;
    database = TestDatabase.on(postgres);
    List<InetSocketAddress> hosts = postgres.hosts().stream().map(TestCluster::address).toList();
    poolers =
        hosts.stream().filter(host -> pooled).map(host -> PgBouncer.start(database, host)).toList();
    List<InetSocketAddress> targets =
        pooled
            ? poolers.stream()
                .map(pooler -> new InetSocketAddress("127.0.0.1", pooler.port()))
                .toList()
            : hosts;
    servers =
        Stream.generate(() -> new Server(postgres, targets, database::urlVia)).limit(3).toList();
  }

  /** Starts the servers all at once, on an empty schema. */
  static Cluster direct(TestClusterPair postgres) {
    return new Cluster(postgres, false);
  }

  /** The same behind a PgBouncer on each host. Skips the test if that is not installed. */
  static Cluster pooled(TestClusterPair postgres) {
    return new Cluster(postgres, true);
  }

  Server server(int index) {
    return servers.get(index % servers.size());
  }

  /** Waits for a condition, and meanwhile looks after the processes. */
  void awaitThat(String what, BooleanSupplier condition) {
    await(what)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(PATIENCE)
        .until(
            () -> {
              servers.forEach(Server::supervise);
              return condition.getAsBoolean();
            });
  }

  /** Mends every link, starts what was stopped, and waits until all are ready. */
  void heal() {
    for (Server server : servers) {
      server.link().heal();
      if (!server.isWanted()) {
        server.start();
      }
    }
    servers.forEach(server -> awaitThat("a server is ready", server::isReady));
  }

  /** Ends the leases of the servers that are dead, which otherwise takes 30 seconds. */
  void expireDeadMembers() {
    String renewed = "expires_at > '" + database.query("SELECT clock_timestamp() + '30 s'") + "'";
    // A server that has no connection may have given up its lease.
    List<UldaClient> clients =
        servers.stream()
            .filter(Server::isWanted)
            .map(server -> Login.as("bystander", server.url().orElseThrow()).connect())
            .toList();
    awaitThat(
        "the live servers renew their leases",
        () -> database.count("ulda_members WHERE " + renewed) == clients.size());
    database.execute("UPDATE ulda_members SET expires_at = now() WHERE NOT " + renewed);
    clients.forEach(UldaClient::close);
  }

  void awaitEmptyLog() {
    awaitThat(
        "the log is empty",
        () -> database.count("ulda_log") + database.count("ulda_replaced") == 0);
  }

  /** Returns what the database holds, but for the {@link Mortals}, without asking a server. */
  List<Version> stored() {
    List<Version> versions = new ArrayList<>();
    try (Connection connection = database.dataSource().getConnection();
        Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "SELECT id, witness, payload FROM ulda_resources WHERE owner IS DISTINCT FROM '"
                    + Mortals.OWNER
                    + "'")) {
      while (rows.next()) {
        versions.add(Version.of(new Entry(rows.getLong(1), rows.getBytes(2), rows.getBytes(3))));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return versions;
  }

  @Override
  public void close() {
    servers.forEach(Server::close);
    poolers.forEach(PgBouncer::close);
  }
}
