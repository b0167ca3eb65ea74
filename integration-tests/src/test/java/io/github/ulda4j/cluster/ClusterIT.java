package io.github.ulda4j.cluster;

import static io.github.ulda4j.cluster.Event.Outcome.CONFLICT;
import static io.github.ulda4j.cluster.Event.Outcome.OK;
import static io.github.ulda4j.cluster.Event.Outcome.OVER_QUOTA;
import static io.github.ulda4j.cluster.Event.Outcome.UNANSWERED;
import static io.github.ulda4j.cluster.Version.LARGE;
import static io.github.ulda4j.cluster.Version.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.postgres.TestClusterPair;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three servers behave as one. Beyond its own assertions, each test has its history checked. */
class ClusterIT {
  private static final long SEED = 1;

  private static TestClusterPair postgres;
  private static Cluster cluster;
  private Run run;

  @BeforeAll
  static void start() {
    postgres = new TestClusterPair();
    cluster = Cluster.direct(postgres);
  }

  @AfterAll
  static void stop() {
    cluster.close();
    postgres.close();
  }

  @BeforeEach
  void begin() {
    run = new Run(cluster);
  }

  @AfterEach
  void end() {
    run.close();
  }

  @Test
  void ofOverlappingBatchesThatRaceOnThreeServersExactlyOneWins() {
    List<Client> writers = clientOnEachServer();
    List<Long> ids = writers.get(0).create(3, SMALL);

    for (int round = 0; round < 20; round++) {
      List<List<Version>> drafts =
          IntStream.range(0, 3)
              .mapToObj(i -> run.history.update(List.of(ids.get(i), ids.get((i + 1) % 3)), SMALL))
              .toList();
      List<CompletableFuture<Outcome>> race =
          IntStream.range(0, 3).mapToObj(i -> writeAside(writers.get(i), drafts.get(i))).toList();

      assertThat(race)
          .map(CompletableFuture::join)
          .containsExactlyInAnyOrder(OK, CONFLICT, CONFLICT);
    }
    run.verify();
  }

  @Test
  void whatOneServerAcknowledgedTheOthersReturnAndContinueAtOnce() {
    List<Client> clients = clientOnEachServer();
    List<Long> ids = clients.get(0).create(1, SMALL);

    for (int turn = 1; turn <= 30; turn++) {
      Event.Write write = clients.get(turn % 3).write(run.history.update(ids, SMALL), false);

      assertThat(write.outcome()).isEqualTo(OK);
      assertThat(clients.get((turn + 2) % 3).read(ids)).isEqualTo(write.versions());
    }
    run.verify();
    assertThat(clients)
        .allSatisfy(client -> assertThat(client.notifications()).hasSizeGreaterThan(19));
  }

  @Test
  void aStagedCommitWithALargeRecordReachesEachWatcherAsOneNotificationOfItsShare() {
    Client writer = run.connect(0);
    List<Long> ids = new ArrayList<>(writer.create(64, SMALL));
    ids.addAll(writer.create(6, SMALL));
    Client ofAll = run.connect(1);
    ofAll.read(ids.subList(0, 64));
    ofAll.read(ids.subList(64, 70));
    Client ofOne = run.connect(2);
    ofOne.read(ids.subList(5, 6));

    List<Version> commit = run.history.delete(ids);
    commit.set(69, run.history.newest(ids.get(69)).next(commit.get(0).write(), 3 * LARGE));
    assertThat(writer.write(commit, true).outcome()).isEqualTo(OK);
    ofAll.catchUp();
    ofOne.catchUp();

    assertThat(ofAll.notifications())
        .singleElement()
        .returns(commit.subList(1, 70), Event.Changed::updated)
        .returns(ids.subList(0, 1), Event.Changed::deleted);
    assertThat(ofOne.notifications())
        .singleElement()
        .returns(commit.subList(5, 6), Event.Changed::updated);
    run.verify();
  }

  @Test
  void ofCreatesThatRaceOnThreeServersForTheLastOfAQuotaExactlyOneWins() {
    List<Client> writers = clientOnEachServer();
    writers.get(0).create(1, Quotas.BYTES - SMALL);

    for (int round = 0; round < 20; round++) {
      List<CompletableFuture<Outcome>> race =
          writers.stream().map(writer -> writeAside(writer, run.history.create(1, SMALL))).toList();

      assertThat(race)
          .map(CompletableFuture::join)
          .containsExactlyInAnyOrder(OK, OVER_QUOTA, OVER_QUOTA);
      List<Long> won =
          run.history.liveIds().stream()
              .filter(id -> run.history.newest(id).size() == SMALL)
              .toList();
      writers.get(0).write(run.history.delete(won), false);
    }
    run.verify();
  }

  @ParameterizedTest
  @CsvSource({
    "$3, usage passed the quota",
    "'ARRAY[greatest($3[1], 0)]', usage is not the sum of the rows"
  })
  void theCheckerCatchesARoutineThatIgnoresTheQuotaOrMiscounts(String bytes, String rule) {
    cluster.database.execute(
        """
        ALTER FUNCTION ulda_charge RENAME TO set_aside;
        CREATE FUNCTION ulda_charge(text[], bigint[], bigint[], bigint[], bigint[]) RETURNS text[]
          LANGUAGE plpgsql SET search_path FROM CURRENT
          AS $$ BEGIN PERFORM set_aside($1, $2, %s, NULL, NULL); RETURN NULL; END $$"""
            .formatted(bytes));
    try {
      Client writer = run.connect(0);
      writer.create(1, Quotas.BYTES);
      writer.create(1, SMALL);

      assertThatThrownBy(run::verify).hasMessageStartingWith(rule);
    } finally {
      cluster.database.execute(
          "DROP FUNCTION ulda_charge; ALTER FUNCTION set_aside RENAME TO ulda_charge");
    }
  }

  @Test
  void aShortOutageCostsAWatcherNothingAndLeavesNoCiphertextInTheLog() {
    Client writer = run.connect(0);
    List<Long> ids = writer.create(1, SMALL);
    Client watcher = run.connect(1);
    watcher.read(ids);
    cluster.expireDeadMembers();

    watcher.server.link().refuse();
    writer.update(ids);
    writer.update(ids);
    writer.write(run.history.delete(ids), false);
    assertThat(cluster.database.count("ulda_replaced WHERE position('payload:' in payload) > 0"))
        .isGreaterThanOrEqualTo(2);
    watcher.server.link().heal();
    watcher.catchUp();

    assertThat(watcher.notifications()).hasSize(3);
    cluster.awaitEmptyLog();
    run.verify();
  }

  @Test
  void aServerThatHearsNothingFromTheDatabaseDisconnectsItsWatchers() {
    Client writer = run.connect(0);
    List<Long> ids = writer.create(1, SMALL);
    Client cutOff = run.connect(1);
    Client elsewhere = run.connect(2);
    cutOff.read(ids);
    elsewhere.read(ids);

    cutOff.server.link().blackHole();
    writer.update(ids);
    cutOff.catchUp();
    elsewhere.catchUp();

    assertThat(cutOff.isConnected()).isFalse();
    assertThat(elsewhere.notifications()).hasSize(1);
    cutOff.server.link().heal();
    cutOff.server.link().cut();
    run.verify();
    // An empty log shows that it has caught up again.
    cluster.expireDeadMembers();
    cluster.awaitEmptyLog();
  }

  @Test
  void aWriteThatCommitsAfterItsServerGaveUpStillReachesThatServersWatchers() {
    Client writer = run.connect(0);
    List<Long> ids = writer.create(1, SMALL);
    Runnable release = writer.server.link().delayRequestWith(Version.MARKER);
    Event.Write late = writer.write(run.history.update(ids, SMALL), false);
    assertThat(late.outcome()).isEqualTo(UNANSWERED);
    Client watcher = run.connect(0);
    assertThat(watcher.read(ids)).singleElement().returns(0L, Version::age);

    release.run();

    cluster.awaitThat(
        "the watcher is told",
        () -> {
          watcher.listen();
          return !watcher.notifications().isEmpty();
        });
    assertThat(watcher.notifications().get(0).updated()).isEqualTo(late.versions());
    run.verify();
  }

  @Test
  void aKilledServerDisturbsNobodyElseAndTheLogKeptForItGoesWithItsLease() {
    try (Workload load = new Workload(run, SEED)) {
      cluster.servers.forEach(load::awaitProgress);

      cluster.server(2).kill();
      load.awaitProgress(cluster.server(0));
      long keptForTheDead = Long.parseLong(cluster.database.query("SELECT max(seq) FROM ulda_log"));
      cluster.expireDeadMembers();

      cluster.awaitThat(
          "the log shrinks",
          () -> cluster.database.count("ulda_log WHERE seq <= " + keptForTheDead) == 0);
      load.verify();
      assertThat(load.drops(cluster.server(0)) + load.drops(cluster.server(1)))
          .as(() -> cluster.server(0).log() + cluster.server(1).log())
          .isZero();
      cluster.awaitEmptyLog();
    }
  }

  @Test
  void aRollingRestartUnderLoadMissesNoCommitAndDropsOnlyTheClientsOfTheServerThatStops() {
    try (Workload load = new Workload(run, SEED)) {
      cluster.servers.forEach(load::awaitProgress);
      assertThat(cluster.servers).map(load::drops).containsOnly(0L);

      for (int i = 0; i < 3; i++) {
        Server bystander = cluster.server(i + 1);
        long drops = load.drops(bystander);
        cluster.server(i).terminate();
        cluster.server(i).start();
        load.awaitProgress(cluster.server(i));
        assertThat(load.drops(bystander)).isEqualTo(drops);
      }

      assertThat(load.verify().notifications()).isPositive();
    }
  }

  @Test
  void nothingIsLostWhenFaultsStrikeUnderLoad() {
    // These are slow, and have tests of their own.
    EnumSet<Fault> faults =
        EnumSet.complementOf(
            EnumSet.of(Fault.TERMINATE, Fault.SILENT_LINK, Fault.FAILOVER_AFTER_CANCEL));
    try (JournalReplay journal = new JournalReplay(run.cluster);
        Workload load = new Workload(run, SEED)) {
      Fault.inflict(List.copyOf(faults), load, SEED);

      assertThat(load.verify().unanswered()).isPositive();
      assertThat(journal.check()).isPositive();
    }
  }

  @Test
  void theSameHoldsThroughPgBouncerInTransactionMode() {
    try (Cluster pooled = Cluster.pooled(postgres);
        Run pooledRun = new Run(pooled);
        JournalReplay journal = new JournalReplay(pooled);
        Workload load = new Workload(pooledRun, SEED)) {
      Fault.inflict(
          List.of(Fault.EXPULSION, Fault.PARTITION, Fault.SWALLOWED_COMMIT, Fault.LATE_COMMIT),
          load,
          SEED);

      assertThat(load.verify().notifications()).isPositive();
      assertThat(journal.check()).isPositive();
    }
  }

  private List<Client> clientOnEachServer() {
    return IntStream.range(0, 3).mapToObj(run::connect).toList();
  }

  private static CompletableFuture<Outcome> writeAside(Client writer, List<Version> draft) {
    return CompletableFuture.supplyAsync(
        () -> writer.write(draft, false).outcome(), task -> new Thread(task).start());
  }
}
