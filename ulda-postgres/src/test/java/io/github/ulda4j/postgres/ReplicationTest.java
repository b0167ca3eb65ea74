package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGSimpleDataSource;

/** Two servers on a primary and its streaming replica, with a URL that lists both. */
class ReplicationTest extends Fixtures {
  private static final Reply UNAVAILABLE = Reply.refused(ErrorCode.STORAGE_ERROR);
  private static final String WAITING_READS =
      "pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%ulda_read(%'";

  @AutoClose private static final TestClusterPair PAIR = new TestClusterPair();

  private TestDatabase replicated;
  private UldaServer first;
  private UldaServer second;

  @BeforeEach
  void startServers() {
    PAIR.setSynchronous(true);
    replicated = TestDatabase.on(PAIR);
    first = serve("");
    second = serve("");
  }

  @Test
  void aWriteThatTimesOutWithoutTheReplicaStaysHiddenAndServiceReturnsWithTheReplica() {
    UldaClient writer = connect(first);
    OwnedRecord note = writer.create(OwnedRecord.random());
    OwnedRecord other = connect(first).create(OwnedRecord.random());
    Entry old = note.current();
    UldaClient watcher = watch(second, note);
    List.of(first, second).forEach(this::awaitReady);

    PAIR.replica().crash();
    assertThat(writer.call(update(note.advance()))).isEqualTo(Reply.UNANSWERED);

    await().until(() -> !first.isReady() && !second.isReady());
    assertThat(replicated.count("ulda_resources WHERE version > 0")).isZero();
    assertThat(connect(second).read(note.id())).containsExactly(old);
    assertThat(watcher.drainChanges()).isEmpty();
    assertThat(connect(first).call(Command.read(note.id()))).isEqualTo(UNAVAILABLE);
    assertThat(connect(first).read(other.id())).containsExactly(other.current());

    UldaClient refused = connect(first);
    for (int i = 0; i < 20; i++) {
      assertThat(refused.call(update(other.candidate(1, bytes("new"))))).isEqualTo(UNAVAILABLE);
    }
    assertThat(PAIR.waiting()).as("the write, and a probe of each server").isEqualTo(3);

    PAIR.replica().restart();
    List.of(first, second).forEach(this::awaitReady);
    assertThat(watcher.awaitChange().updated()).containsExactly(note.current());
    assertThat(connect(first).read(note.id())).containsExactly(note.current());
    refused.update(other.advance());
  }

  @ParameterizedTest
  @ValueSource(strings = {"cancel", "queryTimeout", "restart", "delete"})
  void aCommitRevealedBeforeTheReplicaHasItIsNeitherAcknowledgedReturnedNorPublished(String how) {
    String hostile = "&options=-c%20client_min_messages=error%20-c%20synchronous_commit=off";
    UldaServer own = serve(hostile + (how.equals("queryTimeout") ? "&queryTimeout=1" : ""));
    UldaClient writer = connect(own);
    OwnedRecord note = writer.create(OwnedRecord.random());
    Entry old = note.current();
    UldaClient watcher = watch(second, note);
    awaitReady(own);
    Entry next = note.candidate(1, bytes("never replicated"));

    PAIR.replica().crash();
    CompletableFuture<Reply> reply =
        writer.send(
            how.equals("delete")
                ? Command.delete(List.of(Entry.deletion(note.id(), next.witness())))
                : update(next));
    if (!how.equals("queryTimeout")) {
      PAIR.awaitWaiting("ulda_replace");
    }
    if (how.equals("restart")) {
      PAIR.primary().crash();
      PAIR.primary().restart();
    } else if (!how.equals("queryTimeout")) {
      PAIR.cancelWaits();
    }

    assertThat(reply.join()).isEqualTo(Reply.UNANSWERED);
    assertThat(replicated.count("ulda_resources WHERE version = 0")).as("it is revealed").isZero();
    for (UldaServer server : List.of(own, second)) {
      assertThat(connect(server).call(Command.read(note.id()))).isEqualTo(UNAVAILABLE);
      assertThat(connect(server).call(update(next))).isEqualTo(UNAVAILABLE);
    }

    PAIR.failOver();
    awaitReady(second);
    watcher.awaitDisconnect();
    assertThat(watcher.takeChanges()).isEmpty();
    await().untilAsserted(() -> assertThat(connect(second).read(note.id())).containsExactly(old));
  }

  @Test
  void aCreateWhoseWaitIsCancelledIsNotAcknowledged() {
    UldaClient writer = connect(first);
    PAIR.replica().crash();

    CompletableFuture<Reply> reply =
        writer.send(Command.create(List.of(OwnedRecord.random().current())));
    PAIR.awaitWaiting("ulda_insert");
    PAIR.cancelWaits();
    PAIR.replica().restart();

    assertThat(reply.join()).isEqualTo(Reply.UNANSWERED);
  }

  @Test
  void noListingUsageOrExportShowsAnAssignmentThatTheReplicaLacks() throws Exception {
    PostgresStorage storage = open(replicated.url(), DEFAULTS.withTimeout(Duration.ofSeconds(6)));
    PostgresStorage reader = openWithShortCalls(replicated.url());
    long[] ids = {create(storage, "old", "ann")};
    PAIR.replica().crash();
    Future<StorageException> assignment =
        inBackground(() -> failure(() -> owned(storage).assign(ids, "bob")));
    PAIR.awaitWaiting("ulda_assign");
    PAIR.cancelWaits();
    assertThat(assignment.get().kind()).isEqualTo(StorageException.Kind.UNKNOWN);
    assertThat(replicated.count("ulda_usage WHERE owner = 'bob'")).as("it is revealed").isOne();

    OwnershipStorage owners = owned(reader);
    failure(() -> owners.usage(List.of("ann")));
    failure(() -> owners.listUsage(null, 9));
    failure(() -> owners.listByOwner("ann", 0, 0, 9));
    failure(() -> owners.listByLastWrite(Instant.EPOCH, 0, 9));
    failure(() -> owners.assign(ids, "bob"));
    failure(() -> owners.export(null, record -> fail("a record was exported")));

    PAIR.replica().restart();
    await().ignoreException(StorageException.class).until(() -> export(reader, "bob").size() == 1);
  }

  @Test
  void readsThatWaitForTheReplicaTogetherMakeNoMultixact() throws Exception {
    String made = "SELECT mxid_age('1')";
    PostgresStorage storage = open(replicated.url(), DEFAULTS.withTimeout(Duration.ofMinutes(1)));
    String before = replicated.query(made);

    PAIR.replica().crash();
    // A read of an absent record always waits.
    List<Future<Resource>> reads =
        List.of(inBackground(() -> read(storage, 1)), inBackground(() -> read(storage, 2)));
    await().until(() -> replicated.count(WAITING_READS) == 2);
    PAIR.replica().restart();
    for (Future<Resource> read : reads) {
      assertThat(read.get()).isNull();
    }

    assertThat(replicated.query(made)).isEqualTo(before);
  }

  @Test
  void aFailoverThatLosesOneCommitDisconnectsTheWatchersAndIsLogged() {
    PAIR.setSynchronous(false);
    // These renew their leases so rarely that no renewal is lost with the commit.
    PostgresOptions rare = DEFAULTS.withFeedTimeout(Duration.ofDays(1));
    first.close();
    second.close();
    first = serve(replicated.url(), rare);
    second = serve(replicated.url(), rare);
    UldaClient writer = connect(first);
    OwnedRecord note = writer.create(OwnedRecord.random());
    UldaClient watcher = watch(second, note);
    LogCapture log = closeLater(new LogCapture());
    PAIR.awaitReplica();

    PAIR.replica().crash();
    writer.update(note.candidate(1, bytes("lost")));
    assertThat(watcher.awaitChange().updated().get(0).payload()).isEqualTo(bytes("lost"));
    PAIR.failOver();
    await().untilAsserted(() -> connect(first).update(note.candidate(1, bytes("written again"))));

    watcher.awaitDisconnect();
    await().until(() -> log.text.toString().contains("SEVERE: PostgreSQL has failed over"));
  }

  @Test
  void aPoolThatEndsUpOnTheStandbyReadsNothingThere() {
    PGSimpleDataSource source = replicated.dataSource();
    PostgresStorage storage = closeLater(PostgresStorage.open(source));
    long id = create(storage, "old");
    PAIR.setSynchronous(false);

    source.setURL(PAIR.replica().url() + "&targetServerType=any");

    // Until it has replayed the migration, it fails for lack of the routines.
    await()
        .untilAsserted(
            () -> assertThat(failure(() -> read(storage, id))).hasMessageContaining("read-only"));
    assertThat(failure(storage::checkReady)).hasMessageContaining("read-only");
  }

  @Test
  void theNewPrimaryIsFoundBehindAPoolerThatMetItAsAStandby() {
    int[] poolers =
        PAIR.hosts().stream()
            .mapToInt(host -> closeLater(PgBouncer.start(replicated, host.address())).port())
            .toArray();
    String standby = replicated.urlVia(poolers[PAIR.hosts().indexOf(PAIR.replica())]);
    assertThat(failure(() -> open(standby, DEFAULTS))).hasMessageContaining("writable primary");
    PostgresStorage storage = open(replicated.urlVia(poolers), DEFAULTS);
    long id = create(storage, "old");

    PAIR.failOver();

    awaitPayload(storage, id, "old");
    await().ignoreException(StorageException.class).untilAsserted(storage::checkReady);
  }

  private UldaServer serve(String parameters) {
    PostgresStorage.open(replicated.url(), DEFAULTS.withTimeout(Duration.ofMinutes(1))).close();
    return serve(replicated.url() + parameters, DEFAULTS.withTimeout(Duration.ofSeconds(6)));
  }

  private void awaitReady(UldaServer server) {
    await().until(server::isReady);
  }

  private UldaClient watch(UldaServer server, OwnedRecord record) {
    UldaClient watcher = connect(server);
    watcher.read(record.id());
    return watcher;
  }

  private static Command update(Entry entry) {
    return Command.update(List.of(entry));
  }
}
