package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.ulda4j.postgres.internal.socket.AbortableSockets;
import io.github.ulda4j.postgres.internal.socket.UnixSocket;
import io.github.ulda4j.postgres.internal.url.DatabaseUrl;
import io.github.ulda4j.postgres.internal.url.LibpqDefaults;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The server's certificate is for localhost, and the authority {@code right.crt} signed it. The
 * server speaks TLS 1.2 at most, wants TLS on TCP, and wants a certificate from the user {@code
 * holder}.
 */
class UrlsOnARealServerTest extends Fixtures {
  private static final String URLS =
      """
      true  | localhost:PORT/postgres?sslmode=require
      true  | localhost:PORT/postgres?ssl=true
      false | localhost:PORT/postgres?sslmode=disable
      false | localhost:PORT/postgres?sslmod=verify-full
      true  | 127.0.0.1:PORT/postgres?sslmode=require&sslrootcert=FILES/right.crt
      false | localhost:PORT/postgres?sslmode=require&sslrootcert=FILES/wrong.crt
      true  | localhost:PORT/postgres?sslrootcert=FILES/right.crt
      false | localhost:PORT/postgres?sslrootcert=FILES/wrong.crt
      true  | localhost:PORT/postgres?sslmode=allow&sslrootcert=FILES/right.crt
      false | localhost:PORT/postgres?sslmode=allow&sslrootcert=FILES/wrong.crt
      true  | localhost:PORT/postgres?sslmode=verify-full&sslrootcert=FILES/right.crt
      false | 127.0.0.1:PORT/postgres?sslmode=verify-full&sslrootcert=FILES/right.crt
      false | localhost:PORT/postgres?sslmode=verify-full&sslrootcert=system
      true  | localhost:PORT/postgres?sslmode=require&ssl_min_protocol_version=TLSv1.2
      false | localhost:PORT/postgres?sslmode=require&ssl_min_protocol_version=TLSv1.3
      false | localhost:PORT/postgres?sslmode=require&channel_binding=require
      false | localhost:PORT/postgres?require_auth=scram-sha-256
      true  | localhost:PORT/postgres?user=holder&sslcert=FILES/holder.crt&sslkey=FILES/holder.key
      false | localhost:PORT/postgres?user=holder&sslcert=FILES/holder.crt&sslkey=FILES/holder.key&sslcertmode=disable
      false | localhost:PORT/postgres?user=holder
      true  | localhost:PORT/postgres?keepalives_idle=30&keepalives_interval=5&keepalives_count=3
      true  | /postgres?hostaddr=127.0.0.1&port=PORT
      false | localhost:PORT/postgres?hostaddr=127.0.0.1&port=DEAF
      true  | 127.0.0.2:PORT/postgres?hostaddr=127.0.0.1
      true  | /postgres?host=127.0.0.1,127.0.0.1&port=PORT
      true  | /postgres?host=127.0.0.1,127.0.0.1&port=DEAF,PORT
      true  | 127.0.0.1:DEAF/postgres?port=PORT
      true  | /postgres?host=SOCKETS&port=PORT
      true  | SOCKETS:PORT/postgres?sslmode=verify-full
      true  | SOCKETS:DEAF,SOCKETS:PORT/postgres
      true  | SOCKETS:PORT/postgres?requirepeer=MYSELF
      false | SOCKETS:PORT/postgres?requirepeer=stranger
      """;

  private static final String CERTIFICATES =
      """
      set -e; umask 077
      key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
      for ca in right wrong; do
        openssl req -x509 $key -subj /CN=$ca -keyout $ca.key -out $ca.crt
      done
      for name in localhost holder; do
        openssl req $key -subj /CN=$name -keyout $name.key |
          openssl x509 -req -CA right.crt -CAkey right.key -CAcreateserial -out $name.crt
      done
      openssl ec -in holder.key -out old-style.key
      """;

  @TempDir static Path files;
  private static TestCluster cluster;
  private static TestDatabase admin;
  private static Socket deaf;

  @BeforeAll
  static void startServer() throws Exception {
    run("openssl", "version");
    assertThat(run("sh", "-c", CERTIFICATES)).endsWith("exit 0");
    deaf = new Socket();
    deaf.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    cluster = TestCluster.start("off");
    TestDatabase.on(cluster).execute("CREATE ROLE holder LOGIN SUPERUSER");
    Files.writeString(
        cluster.dataDirectory().resolve("postgresql.auto.conf"),
        """
        ssl = on
        ssl_max_protocol_version = 'TLSv1.2'
        ssl_cert_file = 'FILES/localhost.crt'
        ssl_key_file = 'FILES/localhost.key'
        ssl_ca_file = 'FILES/right.crt'
        """
            .replace("FILES", files.toString()));
    Files.writeString(
        cluster.dataDirectory().resolve("pg_hba.conf"),
        """
        local all all trust
        hostssl all holder all cert
        hostssl all all all trust
        """);
    cluster.restart();
    admin = TestDatabase.on(cluster);
  }

  @AfterAll
  static void stopServer() throws IOException {
    if (cluster != null) {
      cluster.close();
      deaf.close();
    }
  }

  @ParameterizedTest
  @CsvSource(delimiter = '|', textBlock = URLS)
  void aUrlConnectsOrFailsAsInPsql(boolean connects, String rest) {
    assertThat(connects(url(rest))).isEqualTo(connects);
  }

  @ParameterizedTest
  @CsvSource(delimiter = '|', textBlock = URLS)
  void psqlAgreesWithTheTable(boolean connects, String rest) throws Exception {
    String output = run("psql", "-Xw", "-c", "SELECT", url(rest));
    assumeFalse(output.matches("(?s).*parameter: \"(sslcertmode|require_auth)\".*"), "an old psql");

    assertThat(output.endsWith("exit 0")).as(output).isEqualTo(connects);
  }

  @Test
  void aJdbcUrlsAuthorityIsCheckedToo() {
    String url = cluster.url() + "&sslmode=require&sslrootcert=" + files;

    assertThat(connects(url + "/right.crt")).isTrue();
    assertThat(failure(() -> open(url + "/wrong.crt", DEFAULTS))).hasMessageContaining("TLS");
  }

  @Test
  void prismasSslcertIsTheAuthority() {
    String url = "localhost:PORT/postgres?sslmode=require&sslaccept=strict&sslcert=FILES";

    assertThat(connects(url(url + "/right.crt"))).isTrue();
    assertThat(connects(url(url + "/wrong.crt"))).isFalse();
  }

  @Test
  void theSystemsAuthoritiesAreTheJvmsAndTheNameIsChecked() throws Exception {
    KeyStore authorities = KeyStore.getInstance("PKCS12");
    authorities.load(null, null);
    try (InputStream right = Files.newInputStream(files.resolve("right.crt"))) {
      authorities.setCertificateEntry(
          "right", CertificateFactory.getInstance("X.509").generateCertificate(right));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(authorities);
    SSLContext trusting = SSLContext.getInstance("TLS");
    trusting.init(null, trust.getTrustManagers(), null);
    SSLContext before = SSLContext.getDefault();
    closeLater(() -> SSLContext.setDefault(before));
    SSLContext.setDefault(trusting);

    assertThat(connects(url("localhost:PORT/postgres?sslrootcert=system"))).isTrue();
    assertThat(connects(url("127.0.0.1:PORT/postgres?sslrootcert=system"))).isFalse();
  }

  @Test
  void theUsersOwnFilesApply(@TempDir Path own) throws IOException {
    Files.copy(files.resolve("wrong.crt"), own.resolve("root.crt"));
    Files.copy(files.resolve("holder.crt"), own.resolve("postgresql.crt"));
    Files.copy(files.resolve("holder.key"), own.resolve("postgresql.key"));

    DatabaseUrl url =
        DatabaseUrl.parse(
            "postgres://db/ulda?sslmode=require", new LibpqDefaults(Map.of(), own, null));

    assertThat(url.properties())
        .containsEntry("sslmode", "verify-ca")
        .containsEntry("sslrootcert", own.resolve("root.crt").toString())
        .containsEntry("sslkey", own.resolve("postgresql.key").toString());
  }

  @Test
  void aKeyThatTheDriverCannotReadIsRefusedWithTheFix() {
    String url = url("localhost:PORT/postgres?sslcert=FILES/holder.crt&sslkey=FILES/old-style.key");

    assertThat(failure(() -> open(url, DEFAULTS))).hasMessageContainingAll("sslkey", "pkcs8");
  }

  @Test
  void aUnixSocketCarriesALargeRecord() {
    PostgresStorage storage = open(url("SOCKETS:PORT/postgres?application_name=unix"), DEFAULTS);
    byte[] payload = new byte[5 << 20];
    new Random(1).nextBytes(payload);
    long id = create(storage, "small");

    assertThat(storage.apply(List.of(update(storage, id, payload)))).isTrue();

    assertThat(read(storage, id).payload()).isEqualTo(payload);
    assertThat(admin.count("pg_stat_activity WHERE application_name = 'unix' AND client_port = -1"))
        .isPositive();
  }

  @Test
  void aBlockedCallOnAUnixSocketIsAborted() throws Exception {
    PostgresStorage storage =
        openWithShortCalls(url("SOCKETS:PORT/postgres?currentSchema=" + admin.schema()));
    long id = create(storage, "kept");
    try (Connection other = admin.dataSource().getConnection();
        Statement statement = other.createStatement()) {
      other.setAutoCommit(false);
      statement.execute("LOCK ulda_resources");

      failure(() -> payload(storage, id));
    }

    assertThat(payload(storage, id)).isEqualTo("kept");
  }

  @Test
  void aUnixSocketTimesOut() throws IOException {
    try (UnixSocket socket = new UnixSocket(admin.query("SHOW unix_socket_directories"), "")) {
      socket.connect(admin.address(), 0);
      socket.setSoTimeout(50);

      assertThatExceptionOfType(SocketTimeoutException.class)
          .isThrownBy(() -> socket.getInputStream().read());
    }
  }

  /** A listener whose backlog is full drops further attempts, as a host that is gone does. */
  @Test
  void aHostGetsTheWholeTimeoutHoweverLittleTheDriverOffers() throws Exception {
    ServerSocket silent = closeLater(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    assertThatExceptionOfType(SocketTimeoutException.class)
        .isThrownBy(
            () -> {
              for (int i = 0; i < 16; i++) {
                closeLater(new Socket()).connect(silent.getLocalSocketAddress(), 200);
              }
            });
    Properties properties = new Properties();
    properties.setProperty("connectTimeout", "60");
    Socket socket = closeLater(new AbortableSockets.Factory(properties).createSocket());

    Future<Boolean> connected =
        inBackground(
            () -> {
              socket.connect(silent.getLocalSocketAddress(), 1);
              return socket.isConnected();
            });
    assertThatExceptionOfType(TimeoutException.class)
        .isThrownBy(() -> connected.get(200, TimeUnit.MILLISECONDS));
    silent.accept().close();

    assertThat(connected.get()).isTrue();
  }

  private static boolean connects(String url) {
    try {
      PostgresStorage.open(url, DEFAULTS.withTimeout(Duration.ofMinutes(1))).close();
      return true;
    } catch (StorageException refused) {
      return false;
    }
  }

  private static String url(String rest) {
    return "postgres://postgres@"
        + rest.replace("PORT", Integer.toString(admin.address().getPort()))
            .replace("DEAF", Integer.toString(deaf.getLocalPort()))
            .replace("MYSELF", System.getProperty("user.name"))
            .replace("FILES", files.toString())
            .replace(
                "SOCKETS", URLEncoder.encode(admin.query("SHOW unix_socket_directories"), UTF_8));
  }

  /** Returns a program's output and exit status, and skips the test if it is not installed. */
  private static String run(String... command) throws Exception {
    Process process;
    try {
      process =
          new ProcessBuilder(command).directory(files.toFile()).redirectErrorStream(true).start();
    } catch (IOException absent) {
      return abort(command[0] + " is not installed");
    }
    return new String(process.getInputStream().readAllBytes(), UTF_8) + "exit " + process.waitFor();
  }
}
