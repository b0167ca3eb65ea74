package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

/** A server costs the database only what its clients need, and they miss nothing for that. */
class IdleServerTest extends Fixtures {
  private final PostgresStorage writer = open();
  private final long id = create(writer, "old");
  private final AtomicInteger calls = new AtomicInteger();

  @Test
  void nothingIsLoggedForAServerWhoseLastWatcherHasLeft() {
    UldaClient watcher = connect(serve(database.url(), SHORT_FEED));
    watcher.read(id);
    watcher.close();
    await().until(() -> database.count("ulda_members WHERE NOT watching") == 1);

    write(writer, id, "new");

    assertThat(database.count("ulda_log_seq_seq WHERE is_called")).isZero();
  }

  @Test
  void aServerWithoutWatchersSendsNothingButItsRenewalsAndStillHearsRevocations() throws Exception {
    Watcher server = withoutWatchers(counted(DEFAULTS.withFeedTimeout(Duration.ofSeconds(3))));
    long beatsBefore = beats();
    int callsBefore = calls.get();

    owned(writer).revoke("ann");
    await().until(() -> server.revoked.contains("ann") && beats() > beatsBefore + 4);

    // One renewal may be under way at either end.
    assertThat(calls.get() - callsBefore).isLessThanOrEqualTo((int) (beats() - beatsBefore) + 1);
    assertThat(server.revocationLosses).hasValue(0);
  }

  @Test
  void aServerWithoutConnectionsFallsSilentAndServesItsNextClientInFull() {
    UldaServer server = serve(counted(SHORT_FEED));
    UldaClient first = connect(server);
    first.create(OwnedRecord.random());
    first.close();

    await().until(() -> database.count("ulda_members") == 0);
    await().during(Duration.ofSeconds(2)).until(() -> calls.getAndSet(0) == 0);

    UldaClient watcher = connect(server);
    watcher.read(id);
    write(writer, id, "new");
    assertThat(watcher.awaitChange().updated().get(0).payload()).isEqualTo(bytes("new"));
  }

  @Test
  void aRevocationWhileTheServerWakesDropsItsLoginsAndAnEarlierOneDoesNot() throws Exception {
    TcpProxy link = proxy();
    Watcher server =
        withoutWatchers(open(urlVia(link), DEFAULTS.withFeedTimeout(Duration.ofSeconds(2))));
    owned(writer).revoke("long before");
    server.hasConnections = false;
    await().until(() -> database.count("ulda_members") == 0);
    server.hasConnections = true;
    await().until(() -> database.count("ulda_members WHERE beats > 0") == 1);
    assertThat(server.revocationLosses).hasValue(0);

    server.hasConnections = false;
    await().until(() -> database.count("ulda_members") == 0);
    link.refuse();
    server.hasConnections = true;
    owned(writer).revoke("ann");
    link.heal();

    await().until(() -> database.count("ulda_members WHERE beats > 0") == 1);
    assertThat(server.revocationLosses).hasValue(1);
  }

  @Test
  void watchesThatBeginAmidCommitsMissNone() throws Exception {
    PostgresStorage storage = open(database.url(), DEFAULTS.withFeedTimeout(Duration.ofSeconds(2)));
    Watcher server = withoutWatchers(storage);
    for (int round = 0; round < 10; round++) {
      Future<Long> reading =
          inBackground(
              () -> {
                server.hasWatchers = true;
                return read(storage, id).version();
              });
      while (!reading.isDone()) {
        write(writer, id, "racing");
      }
      write(writer, id, "last");

      List<Long> later =
          LongStream.rangeClosed(reading.get() + 1, read(writer, id).version()).boxed().toList();
      await()
          .untilAsserted(
              () -> assertThat(server.changes.stream().map(Change::version)).containsAll(later));
      server.hasWatchers = false;
      await().until(() -> database.count("ulda_members WHERE NOT watching") == 1);
    }
  }

  @Test
  void aFirstWatchThatCannotBeAnnouncedIsRefusedBeforeAnythingIsWritten() {
    PostgresStorage storage = open();
    Watcher server = withoutWatchers(storage);
    database.execute("DROP PROCEDURE ulda_renew");
    server.hasWatchers = true;

    assertThat(failure(() -> create(storage, "new")).kind())
        .isEqualTo(StorageException.Kind.UNAVAILABLE);
    assertThat(database.count("ulda_resources")).isOne();
  }

  private long beats() {
    return Long.parseLong(database.query("SELECT beats FROM ulda_members"));
  }

  private static Watcher withoutWatchers(PostgresStorage storage) {
    Watcher server = new Watcher();
    server.hasWatchers = false;
    storage.openFeed(server);
    return server;
  }

  /** Counts each use of a connection. */
  @SuppressWarnings("serial") // It is never serialised.
  private PostgresStorage counted(PostgresOptions options) {
    PGSimpleDataSource source =
        new PGSimpleDataSource() {
          @Override
          public Connection getConnection() throws SQLException {
            calls.incrementAndGet();
            return super.getConnection();
          }
        };
    source.setURL(database.url());
    return closeLater(PostgresStorage.open(source, options));
  }
}
