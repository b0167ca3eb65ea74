package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.github.ulda4j.postgres.internal.url.DatabaseUrl;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.stream.IntStream;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * An empty schema of a test's own, which closing drops. It is on the server that the environment
 * variable {@code ULDA_TEST_DATABASE} names, or else on one that is started once for each JVM.
 */
public final class TestDatabase implements AutoCloseable {
  private static String sharedUrl = System.getenv("ULDA_TEST_DATABASE");

  private final DatabaseUrl server;
  private final String schema;

  private TestDatabase(String url) {
    this(url, "test_" + UUID.randomUUID().toString().replace("-", ""));
  }

  private TestDatabase(String url, String schema) {
    this.server = DatabaseUrl.parse(url);
    this.schema = schema;
    execute("CREATE SCHEMA IF NOT EXISTS " + schema);
  }

  /** Creates a schema on the shared server. */
  public static TestDatabase create() {
    return new TestDatabase(sharedUrl());
  }

  /** Creates a schema on a test's own server. Closing that server is enough to be rid of it. */
  public static TestDatabase on(TestCluster cluster) {
    return new TestDatabase(cluster.url());
  }

  /** Creates a schema on a primary and its replica. It follows a failover. */
  public static TestDatabase on(TestClusterPair pair) {
    return new TestDatabase(pair.url());
  }

  /** Creates a whole database, for a test that changes what all its schemas share. */
  static TestDatabase inPublicOfNewDatabase(TestCluster cluster) {
    TestDatabase maker = on(cluster);
    maker.execute("CREATE DATABASE " + maker.schema);
    return new TestDatabase(
        cluster.url().replace("/postgres?", "/" + maker.schema + "?"), "public");
  }

  private static synchronized String sharedUrl() {
    if (sharedUrl == null || sharedUrl.isBlank()) {
      sharedUrl = TestCluster.start("off").url();
    }
    return sharedUrl;
  }

  /** Returns a JDBC URL with the user, the password and the schema. */
  public String url() {
    return url(server.hosts());
  }

  /** Returns the same URL for proxies or poolers on loopback ports. */
  public String urlVia(int... ports) {
    return url(IntStream.of(ports).mapToObj(port -> "127.0.0.1:" + port).collect(joining(",")));
  }

  /** Returns where the server listens. */
  public InetSocketAddress address() {
    URI first = URI.create("//" + server.hosts().split(",", 2)[0]);
    return new InetSocketAddress(first.getHost(), first.getPort() < 0 ? 5432 : first.getPort());
  }

  /** Returns the schema's name. */
  public String schema() {
    return schema;
  }

  /** Returns a data source that opens a new connection each time. */
  public PGSimpleDataSource dataSource() {
    PGSimpleDataSource source = new PGSimpleDataSource();
    source.setURL(url());
    return source;
  }

  /** Runs statements in the schema. */
  public void execute(String sql) {
    try (Connection connection = dataSource().getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the first value of a query's first row, as text. */
  public String query(String sql) {
    try (Connection connection = dataSource().getConnection();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      rows.next();
      return rows.getString(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Counts the rows of a table, which a WHERE clause may follow. */
  public long count(String from) {
    return Long.parseLong(query("SELECT count(*) FROM " + from));
  }

  /** Returns the owners whose usage is not the sum of their records, with both, or else null. */
  public String miscountedOwners() {
    return query(
        """
        SELECT string_agg(format('%s has %s but is charged %s', owner,
          (r.records, r.bytes), (u.records, u.bytes)), ', ')
        FROM ulda_usage u FULL JOIN (
          SELECT owner, count(*) AS records, sum(octet_length(payload)) AS bytes
          FROM ulda_resources WHERE owner IS NOT NULL GROUP BY owner) r USING (owner)
        WHERE (u.records, u.bytes) IS DISTINCT FROM (r.records, r.bytes)""");
  }

  DatabaseUrl server() {
    return server;
  }

  @Override
  public void close() {
    execute("DROP SCHEMA " + schema + " CASCADE");
  }

  private String url(String hosts) {
    StringBuilder url = new StringBuilder("jdbc:postgresql://" + hosts + "/");
    url.append(URLEncoder.encode(server.database(), UTF_8)).append("?currentSchema=" + schema);
    server
        .properties()
        .forEach((name, value) -> url.append("&" + name + "=" + URLEncoder.encode(value, UTF_8)));
    return url.toString();
  }
}
