package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.ServerProcess.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.postgres.TcpProxy;
import io.github.ulda4j.postgres.TestCluster;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.net.ConnectException;
import java.net.Socket;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Failures of the database, as a client of the whole server sees them. */
class PostgresIT {
  private static final String TRIGGERS =
      """
      CREATE TABLE gate ();
      CREATE FUNCTION obey() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
      BEGIN
        IF NEW.payload = 'poison' THEN RAISE 'refused %', NEW.id; END IF;
        WHILE NEW.payload = 'wait' AND NOT EXISTS (SELECT FROM gate) LOOP
          PERFORM pg_sleep(0.01);
        END LOOP;
        RETURN NEW;
      END $$;
      CREATE TRIGGER obey AFTER UPDATE ON ulda_resources FOR EACH ROW EXECUTE FUNCTION obey()
      """;

  private static TestCluster cluster;
  private static TestDatabase database;
  private static TcpProxy proxy;
  private static ServerProcess server;

  @BeforeAll
  static void start() {
    cluster = TestCluster.start();
    database = TestDatabase.on(cluster);
    proxy = new TcpProxy(database.address());
    String url = database.urlVia(proxy.port()) + "&sslmode=disable";
    server = ServerProcess.with("--database", url, "--database-timeout", "3s").start();
    database.execute(TRIGGERS);
  }

  @AfterEach
  void everythingIsReleased() {
    server.awaitIdle();
  }

  @AfterAll
  static void stop() {
    server.close();
    proxy.close();
    cluster.close();
  }

  @Test
  void aStatementThatFailsInTheMiddleOfABatchWritesNoneOfIt() {
    List<OwnedRecord> records = Stream.generate(OwnedRecord::random).limit(3).toList();
    try (UldaClient writer = server.connect()) {
      writer.create(records);
      Entry poison = records.get(1).candidate(1, "poison".getBytes(US_ASCII));
      List<Entry> batch = List.of(records.get(0).candidate(), poison, records.get(2).candidate());

      assertThat(writer.call(Command.update(batch))).isEqualTo(Reply.UNANSWERED);
    }
    for (OwnedRecord record : records) {
      assertStoredAndWritable(record);
      assertThat(server.log()).doesNotContain(Long.toString(record.id()));
    }
  }

  @Test
  void aCommitWhoseReplyIsLostClosesItsWriterAndWatchersAndIsKept() {
    OwnedRecord record = OwnedRecord.random();
    try (UldaClient writer = server.connect();
        UldaClient watcher = server.connect()) {
      watcher.read(writer.create(record).id());
      byte[] payload = "never answered".getBytes(US_ASCII);
      proxy.swallowReplyTo(payload);

      assertThat(writer.call(Command.update(List.of(record.advance(payload)))))
          .isEqualTo(Reply.UNANSWERED);
      watcher.awaitDisconnect();
    }
    assertStoredAndWritable(record);
  }

  @Test
  void whileTheDatabaseHangsItIsAliveButNotReady() {
    OwnedRecord record = created();
    proxy.blackHole();
    try {
      assertThat(server.get("/ready").statusCode()).isEqualTo(503);
      assertThat(server.get("/health").statusCode()).isEqualTo(200);
    } finally {
      proxy.heal();
      proxy.cut();
    }
    awaitRecovery(record);
  }

  @Test
  void itRefusesWorkWhileTheDatabaseIsDownAndRecoversByItself() {
    OwnedRecord record = created();
    cluster.crash();
    try (UldaClient client = server.connect()) {
      assertThat(client.call(Command.update(List.of(record.candidate()))))
          .isEqualTo(Reply.refused(ErrorCode.STORAGE_ERROR));
    } finally {
      cluster.restart();
    }
    awaitRecovery(record);
  }

  @Test
  void itListensOnlyOnceItIsReadyAndOnSigtermFinishesWhatItAccepted() throws Exception {
    int port;
    try (Socket free = StartUpIT.boundSocket()) {
      port = free.getLocalPort();
    }
    try (Connection blocker = database.dataSource().getConnection()) {
      blocker.setAutoCommit(false);
      blocker.createStatement().execute("LOCK ulda_schema");
      try (ServerProcess late =
          ServerProcess.with("--database", database.url(), "--database-timeout", "1m")
              .port(port)
              .spawn()) {
        awaitBackendIn("relation");
        assertThatExceptionOfType(ConnectException.class)
            .isThrownBy(() -> new Socket("127.0.0.1", port).close());
        blocker.commit();
        assertThat(late.get("/ready").statusCode()).isEqualTo(200);

        assertDrains(late);
      }
    }
  }

  @Test
  void aWrongPasswordIsNamedAndNotShown() {
    database.execute(
        "CREATE ROLE guarded LOGIN PASSWORD 'right';"
            + " COPY (VALUES ('host all guarded all md5'), ('host all all all trust')) TO '"
            + database.query("SHOW hba_file")
            + "'; SELECT pg_reload_conf()");
    String url =
        "postgres://guarded:hunter2@127.0.0.1:" + database.address().getPort() + "/postgres";
    StartUpIT.assertRefused(ServerProcess.with("--database", url), 1, "password");
  }

  private static void assertDrains(ServerProcess stopping) {
    try (UldaClient writer = stopping.connect();
        UldaClient watcher = stopping.connect()) {
      OwnedRecord record = writer.create(OwnedRecord.random());
      watcher.read(record.id());
      Entry slow = record.advance("wait".getBytes(US_ASCII));
      CompletableFuture<Reply> reply = writer.send(Command.update(List.of(slow)));
      awaitBackendIn("PgSleep");

      stopping.terminate();
      stopping.awaitReadiness(503);
      assertThat(watcher.call(Command.hello())).isEqualTo(Reply.refused(ErrorCode.NOT_READY));
      assertThat(reply).isNotDone();
      database.execute("INSERT INTO gate DEFAULT VALUES");

      assertThat(reply).succeedsWithin(PATIENCE).isEqualTo(Reply.OK);
      assertThat(watcher.awaitChange().updated()).containsExactly(slow);
      stopping.exitCode();
      assertThat(stopping.log()).doesNotContain("by force");
      assertStoredAndWritable(record);
    }
  }

  private static void awaitBackendIn(String event) {
    await()
        .atMost(PATIENCE)
        .until(() -> database.count("pg_stat_activity WHERE wait_event = '" + event + "'") > 0);
  }

  private static OwnedRecord created() {
    try (UldaClient client = server.connect()) {
      return client.create(OwnedRecord.random());
    }
  }

  private static void awaitRecovery(OwnedRecord record) {
    server.awaitReadiness(200);
    assertStoredAndWritable(record);
  }

  private static void assertStoredAndWritable(OwnedRecord record) {
    try (UldaClient client = server.connect()) {
      assertThat(client.read(record.id())).containsExactly(record.current());
      client.update(record.advance());
    }
  }
}
