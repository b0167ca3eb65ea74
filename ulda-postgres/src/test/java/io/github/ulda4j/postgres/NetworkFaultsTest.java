package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StorageException.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

class NetworkFaultsTest extends Fixtures {
  private final TcpProxy proxy = proxy();

  @Test
  void aSwallowedReplyToACommitIsUnknownAndIsNotRetried() {
    PostgresStorage storage = open(urlVia(proxy), DEFAULTS);
    long id = create(storage, "old");
    Mutation update = update(storage, id, "marked");
    proxy.swallowReplyTo(bytes("marked"));

    assertThat(failure(() -> storage.apply(List.of(update))).kind()).isEqualTo(Kind.UNKNOWN);
    assertThat(payload(storage, id)).isEqualTo("marked");
    assertThat(read(storage, id).version()).isOne();
  }

  @Test
  void aCommitThatArrivesAfterItsCallFailedComesBackThroughTheFeed() {
    PostgresStorage storage = open(urlVia(proxy), DEFAULTS);
    Watcher watcher = watch(storage);
    long id = create(storage, "old");
    Mutation update = update(storage, id, "marked");
    Runnable arrive = proxy.delayRequestWith(bytes("marked"));

    assertThat(failure(() -> storage.apply(List.of(update))).kind()).isEqualTo(Kind.UNKNOWN);
    assertThat(payload(storage, id)).isEqualTo("old");
    arrive.run();

    watcher.awaitVersions(1L);
    write(storage, id, "an ordinary write, which a lone server does not log");
    assertThat(database.query("SELECT last_value FROM ulda_log_seq_seq")).isEqualTo("1");
  }

  @Test
  void aStatementThatTimesOutHasEndedWhenTheCallThrows() {
    PostgresStorage storage = openWithShortCalls(database.url());
    long id = create(storage, "old");
    Mutation update = update(storage, id, "slow");
    trigger("UPDATE", "PERFORM pg_sleep(100)");

    StorageException failure = failure(() -> storage.apply(List.of(update)));

    assertThat(runningWrites()).isZero();
    assertThat(failure.kind()).isEqualTo(Kind.UNKNOWN);
    assertThat(failure).hasMessageContaining("in time");
    assertThat(payload(storage, id)).isEqualTo("old");
  }

  @Test
  void aStatementHasEndedWhenItsInterruptedCallThrows() throws Exception {
    // No upkeep comes to the call's aid.
    PostgresOptions options = SHORT_CALLS.withFeedTimeout(Duration.ofDays(1));
    PostgresStorage storage =
        openWithShortCalls(database.url(), () -> PostgresStorage.open(database.url(), options));
    List<Mutation> update = List.of(update(storage, create(storage, "old"), "slow"));
    trigger("UPDATE", "PERFORM pg_sleep(100)");
    Thread writer = new Thread(() -> failure(() -> storage.apply(update)));
    writer.start();
    await().until(() -> runningWrites() == 1);

    writer.interrupt();
    writer.join();

    assertThat(runningWrites()).isZero();
  }

  @Test
  void aStatementCutOffByAnOutageIsEndedBeforeTheNextCallSucceeds() throws Exception {
    PostgresStorage storage = openWithShortCalls(urlVia(proxy));
    long id = create(storage, "old");
    Mutation update = update(storage, id, "slow");
    trigger("UPDATE", "PERFORM pg_sleep(100)");
    Future<StorageException> write =
        inBackground(() -> failure(() -> storage.apply(List.of(update))));
    await().until(() -> runningWrites() == 1);

    proxy.refuse();
    assertThat(write.get().kind()).isEqualTo(Kind.UNKNOWN);
    assertThat(failure(() -> create(storage, "refused")).kind()).isEqualTo(Kind.UNAVAILABLE);
    assertThat(runningWrites()).isOne();
    proxy.heal();

    awaitPayload(storage, id, "old");
    assertThat(runningWrites()).isZero();
  }

  @Test
  void inALongOutageCallsDoNotEachWaitForAConnection() {
    PostgresStorage storage = openWithShortCalls(urlVia(proxy));
    long id = create(storage, "old");
    proxy.refuse();

    Future<List<StorageException>> failures =
        inBackground(
            () -> Stream.generate(() -> failure(() -> read(storage, id))).limit(40).toList());

    assertThat(failures).succeedsWithin(SHORT_CALLS.settings.waitTimeout().multipliedBy(20));
    proxy.heal();
    awaitPayload(storage, id, "old");
  }

  @Test
  void aBackendEndedInMidWriteProvesNothing() {
    PostgresStorage storage = open();
    Mutation update = update(storage, create(storage, "old"), "new");
    trigger("UPDATE", "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(100)");

    assertThat(failure(() -> storage.apply(List.of(update))).kind()).isEqualTo(Kind.UNKNOWN);
  }

  @Test
  void everyCallToAHangingDatabaseEndsAndTheAdapterRecovers() throws Exception {
    PGSimpleDataSource source = new PGSimpleDataSource();
    source.setURL(urlVia(proxy));
    PostgresStorage own = openWithShortCalls(urlVia(proxy));
    PostgresStorage hosted =
        openWithShortCalls(database.url(), () -> PostgresStorage.open(source, SHORT_CALLS));
    long id = create(own, "old");
    Mutation update = update(own, id, "new");
    proxy.blackHole();

    List<Future<StorageException>> calls =
        List.of(
            inBackground(() -> failure(() -> own.apply(List.of(update)))),
            inBackground(() -> failure(() -> own.readWitnesses(new long[] {id}))),
            inBackground(() -> failure(() -> create(own, "new"))),
            inBackground(() -> failure(() -> read(hosted, id))));
    for (Future<StorageException> call : calls) {
      assertThat(call.get().kind()).isIn(Kind.UNKNOWN, Kind.UNAVAILABLE);
    }
    proxy.heal();

    awaitPayload(own, id, "old");
    awaitPayload(hosted, id, "old");
    proxy.cut();
  }

  @Test
  void aSendThatBlocksEnds() {
    PostgresStorage storage = openWithShortCalls(urlVia(proxy) + "&sendBufferSize=8192");
    long id = create(storage, "old");
    Mutation update = update(storage, id, "marked" + "x".repeat(4 << 20));
    proxy.freezeAt(bytes("marked"));

    assertThat(failure(() -> storage.apply(List.of(update)))).hasMessageContaining("in time");
    assertThat(payload(storage, id)).isEqualTo("old");
  }
}
