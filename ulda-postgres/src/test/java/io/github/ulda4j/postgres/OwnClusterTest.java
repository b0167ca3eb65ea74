package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StorageException.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What takes a superuser, or a server that may be crashed. */
class OwnClusterTest extends Fixtures {
  @AutoClose private static final TestCluster CLUSTER = TestCluster.start();

  private final TestDatabase own = TestDatabase.on(CLUSTER);

  @BeforeAll
  static void requirePasswordsAndOfferTls() throws Exception {
    Files.writeString(
        CLUSTER.dataDirectory().resolve("pg_hba.conf"),
        "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n");
    installCertificate(CLUSTER.dataDirectory());
    CLUSTER.restart();
  }

  @Test
  void aSendThatBlocksOverTlsEnds() {
    TcpProxy proxy = closeLater(new TcpProxy(own.address()));
    String url = own.urlVia(proxy.port()) + "&sslmode=require&sendBufferSize=65536";
    PostgresStorage storage = openWithShortCalls(url);
    byte[] headerOfAFullRecord = {0x17, 3, 3, 0x40};
    proxy.freezeAt(headerOfAFullRecord);

    Future<StorageException> call =
        inBackground(() -> failure(() -> create(storage, "x".repeat(4 << 20))));

    assertThat(call).succeedsWithin(Duration.ofSeconds(30)).asString().contains("in time");
  }

  @Test
  void aCrashLosesNoWriteAndTheFeedResumesWithoutALoss() {
    PostgresOptions patient = DEFAULTS.withFeedTimeout(Duration.ofMinutes(1));
    String asynchronous = own.url() + "&options=-c%20synchronous_commit=off";
    PostgresStorage writer = openWithShortCalls(asynchronous);
    Watcher watcher = watch(open(own.url(), patient));
    long id = create(writer, "old");
    write(writer, id, "acknowledged");
    assertThat(own.query("SHOW fsync")).isEqualTo("on");

    CLUSTER.crash();
    await().until(() -> failure(() -> read(writer, id)).kind() == Kind.UNAVAILABLE);
    CLUSTER.restart();

    await().ignoreException(StorageException.class).until(() -> read(writer, id) != null);
    assertThat(payload(writer, id)).isEqualTo("acknowledged");
    write(writer, id, "after the crash");
    watcher.awaitVersions(1L, 2L);
    assertThat(watcher.losses).hasValue(0);
  }

  @Test
  void aUserWithoutDdlRightsCanUseACurrentSchemaButNotCreateOne() {
    own.execute(
        "CREATE USER app PASSWORD 'a/b?c'; GRANT USAGE ON SCHEMA " + own.schema() + " TO app");
    String url = urlFor("app:a%2Fb%3Fc", own.address().getPort());
    assertThat(failure(() -> open(url, DEFAULTS))).hasMessageContaining("lacks a privilege");
    open(own.url(), DEFAULTS).close();
    own.execute(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA " + own.schema() + " TO app");

    Watcher watcher = watch(open(url, DEFAULTS));
    PostgresStorage storage = open(url, DEFAULTS);
    write(storage, create(storage, "old"), "new");

    watcher.awaitVersions(1L);
  }

  @Test
  void noExceptionOrLogLineHoldsAPasswordAnIdOrAStoredValue() {
    StringBuffer text = closeLater(new LogCapture()).text;
    own.execute("CREATE USER marked SUPERUSER PASSWORD 'hush-right'");
    TcpProxy proxy = closeLater(new TcpProxy(own.address()));
    String url =
        urlFor("marked:hush-right", proxy.port()) + "&sslmode=disable&sslpassword=hush-key";
    StorageException wrong = failure(() -> open(url.replace("right", "wrong"), DEFAULTS));
    text.append(wrong).append(failure(() -> open(url + "&password=hush%", DEFAULTS)));
    PostgresStorage storage = openWithShortCalls(url);
    watch(storage);
    long id = create(storage, "hush-payload");
    own.execute("ALTER TABLE ulda_resources ADD CHECK (version = 0)");
    List<Mutation> update = List.of(update(storage, id, "hush-payload"));

    text.append(failure(() -> storage.apply(update)));
    proxy.swallowReplyTo(bytes("hush-payload"));
    text.append(failure(() -> storage.apply(update)));
    proxy.refuse();
    text.append(failure(() -> read(storage, id)));
    storage.close();

    assertThat(wrong).hasMessageContaining("28P01");
    assertThat(text.toString())
        .contains("org.postgresql.Driver", "com.zaxxer.hikari", "23514")
        .doesNotContain("hush", "68757368", Long.toString(id));
  }

  private static void installCertificate(Path data) throws Exception {
    Path store = data.resolve("keys.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    List<String> command = new ArrayList<>(List.of(keytool, "-keystore", store.toString()));
    command.addAll(List.of("-genkeypair -keyalg EC -dname CN=db -storepass unused".split(" ")));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    char[] password = "unused".toCharArray();
    KeyStore keys = KeyStore.getInstance(store.toFile(), password);
    writePem(data.resolve("server.crt"), "CERTIFICATE", keys.getCertificate("mykey").getEncoded());
    writePem(
        data.resolve("server.key"), "PRIVATE KEY", keys.getKey("mykey", password).getEncoded());
    Files.writeString(data.resolve("postgresql.auto.conf"), "ssl = on");
  }

  private static void writePem(Path file, String type, byte[] der) throws IOException {
    String body = Base64.getMimeEncoder().encodeToString(der);
    Files.writeString(file, "-----BEGIN %s-----\n%s\n-----END %1$s-----\n".formatted(type, body));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
  }

  private String urlFor(String login, int port) {
    return "postgres://%s@127.0.0.1:%d/postgres?currentSchema=%s"
        .formatted(login, port, own.schema());
  }
}
