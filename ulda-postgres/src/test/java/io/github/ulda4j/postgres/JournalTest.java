package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.storage.JournalStorage.Delivery;
import io.github.ulda4j.storage.StorageException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the journal does beyond its contract, where several processes share the database. */
class JournalTest extends Fixtures {
  private static final String NAME = "billing";

  private final List<JournalEntry> entries = new CopyOnWriteArrayList<>();
  private final PostgresStorage storage = open();

  @Test
  void aWriterThatWasNeverToldOfTheConsumerLeavesEntriesWhichGoWhenTheyAreConsumed()
      throws Exception {
    create(storage, "before");
    assertThat(database.count("ulda_journal")).isZero();
    PostgresStorage consuming = open();
    journal(consuming).register(NAME, 100);
    create(storage, "after", "ann");
    Administration.of(storage).erase("ann");

    journal(consuming).deliver(NAME, entries::addAll);

    assertThat(entries).extracting(JournalEntry::owner).containsExactly("ann", "ann");
    assertThat(database.count("ulda_journal")).isZero();
  }

  @Test
  void removingTheLastConsumerEmptiesTheJournalAndTurnsItOff() {
    journal(storage).register(NAME, 100);
    create(storage, "kept");

    journal(storage).remove(NAME);
    create(storage, "not kept");

    assertThat(database.count("ulda_journal")).isZero();
  }

  @Test
  void writesAloneKeepAStalledConsumersEntriesNearItsLimit() {
    journal(storage).register(NAME, 10);

    for (int i = 0; i < 260; i++) {
      create(storage, "one");
    }

    assertThat(database.count("ulda_journal")).isEqualTo(14);
    assertThat(journal(storage).lags()).containsEntry(NAME, 260L);
  }

  @Test
  void writesAloneKeepUpWithLargeCommitsToo() {
    journal(storage).register(NAME, 10);

    database.execute(
        """
        SELECT ulda_journal_commit('create', array_fill(1::bigint, '{1000}'), NULL, NULL, NULL, NULL, NULL)
        FROM generate_series(1, 256)""");

    assertThat(database.count("ulda_journal")).isOne();
  }

  @Test
  void anImportFollowsTheErasureBeforeItWhereTheDriverSetsSavepoints() throws Exception {
    PostgresStorage saving = open(database.url() + "&autosave=always", DEFAULTS);
    long id = create(saving, "old", "ann");
    journal(saving).register(NAME, 100);
    Administration.of(saving).erase("ann");
    owned(saving).importAll(source(Stream.of(portable(id, 1, "ann"))));

    journal(saving).deliver(NAME, entries::addAll);

    assertThat(entries)
        .extracting(JournalEntry::action)
        .containsExactly(JournalEntry.Action.DELETE, JournalEntry.Action.IMPORT);
  }

  @Test
  void numberingNewRowsDoesNotVisitTheBacklog() throws Exception {
    journal(storage).register(NAME, 1_000_000);
    String append =
        "SELECT ulda_journal_commit('create', '{1}', NULL, NULL, NULL, NULL, NULL) FROM generate_series(1, %d);";
    String configure = "SELECT ulda_configure('5s', 'off');";
    // The session makes its plans while the table is nearly empty, and keeps them.
    Connection session = hold(configure + append.formatted(1) + "SELECT ulda_tidy_journal()");
    execute(session, append.formatted(2048));
    session.commit();
    execute(session, configure + append.formatted(1) + "SELECT ulda_tidy_journal()");
    session.commit();
    execute(session, configure + append.formatted(10));

    long before = visitedRows(session);
    execute(session, "SELECT ulda_tidy_journal()");

    assertThat(visitedRows(session) - before).isBetween(10L, 100L);
  }

  private static long visitedRows(Connection session) throws SQLException {
    try (Statement statement = session.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
                    + " WHERE relid = 'ulda_journal'::regclass")) {
      row.next();
      return row.getLong(1);
    }
  }

  @Test
  void theFirstRegistrationWaitsForAWriteThatFoundTheJournalOff() throws Exception {
    long id = create(storage, "old");
    Connection gate = holdCommitOf("unjournaled");
    inBackground(() -> storage.apply(List.of(update(storage, id, "unjournaled"))));
    awaitHeldCommit();
    Journal impatient = journal(open(database.url(), DEFAULTS.withTimeout(Duration.ofSeconds(2))));

    assertThatThrownBy(() -> impatient.register(NAME, 100)).hasMessageContaining("cannot begin");
    gate.close();
    journal(storage).register(NAME, 100);

    assertThat(payload(storage, id)).isEqualTo("unjournaled");
  }

  @Test
  void anOpenTransactionHoldsNothingBackAndALateCommitIsNotPassedOver() throws Exception {
    long slow = create(storage, "old");
    journal(storage).register(NAME, 100);
    Connection gate = holdCommitOf("late");
    hold("SELECT pg_current_xact_id()");
    Future<Boolean> late =
        inBackground(() -> storage.apply(List.of(update(storage, slow, "late"))));
    awaitHeldCommit();
    long quick = create(storage, "quick");

    journal(storage).deliver(NAME, entries::addAll);
    assertThat(entries).extracting(JournalEntry::id).containsExactly(quick);
    gate.close();
    assertThat(late.get()).isTrue();
    journal(storage).deliver(NAME, entries::addAll);

    assertThat(entries).extracting(JournalEntry::id).containsExactly(quick, slow);
  }

  @Test
  void aCopyWhoseTransactionsAndSequenceStartAgainLosesNothingAndKeepsTheOrder() throws Exception {
    journal(storage).register(NAME, 100);
    long id = create(storage, "numbered");
    journal(storage).register("other", 100);
    write(storage, id, "not numbered");
    // This is how the tables of an older cluster look after pg_restore or logical replication.
    database.execute(
        """
        UPDATE ulda_journal SET xid = (xid::text::bigint + 1000000000)::text::xid8;
        UPDATE ulda_journal_head SET numbered = '999999999:999999999:', written_by = '999999998';
        ALTER TABLE ulda_journal ALTER seq RESTART""");
    write(storage, id, "in the copy");

    journal(storage).deliver(NAME, entries::addAll);
    write(storage, id, "later");
    journal(storage).deliver(NAME, entries::addAll);

    assertThat(entries).extracting(JournalEntry::version).containsExactly(0L, 1L, 2L, 3L);
  }

  @Test
  void theJournalInADumpOfTheThirdFormatOpensWhole() throws Exception {
    TestDatabase restored = closeLater(TestDatabase.create());
    load(restored, 3);

    journal(open(restored.url(), DEFAULTS)).deliver(NAME, entries::addAll);

    Instant time = Instant.ofEpochMilli(1700000000000L);
    assertThat(entries)
        .containsExactly(
            new JournalEntry(JournalEntry.Action.UPDATE, 2, 1, "ann", "bob", 13, 12, time),
            new JournalEntry(JournalEntry.Action.UPDATE, 2, 2, "ann", "bob", 13, 12, time));
  }

  @Test
  void anImportComesInPiecesOnceItHasCommitted() throws Exception {
    journal(storage).register(NAME, 100_000);
    List<Integer> calls = new CopyOnWriteArrayList<>();

    owned(storage)
        .importAll(source(LongStream.rangeClosed(1, 5000).mapToObj(id -> portable(id, 1, "ann"))));
    journal(storage).deliver(NAME, piece -> calls.add(piece.size()));

    assertThat(calls).containsExactly(4096, 904);
  }

  @ParameterizedTest
  @ValueSource(strings = {"throws", "commits", "swallowsAnError", "losesItsSession", "isRemoved"})
  void aTransactionalConsumersRowsCommitWithItsPositionOrNotAtAll(String mishap) throws Exception {
    database.execute("CREATE TABLE bills (entries integer)");
    journal(storage).register(NAME, 100);
    create(storage, "billed");
    TransactionalConsumer billing =
        (batch, connection) -> {
          try (connection) {
            execute(
                connection,
                "INSERT INTO %s.bills VALUES (%d)".formatted(database.schema(), batch.size()));
          }
        };
    TransactionalConsumer failing =
        (batch, connection) -> {
          billing.accept(batch, connection);
          switch (mishap) {
            case "commits" -> connection.commit();
            case "swallowsAnError" -> assertThatThrownBy(() -> execute(connection, "SELECT 1 / 0"));
            case "losesItsSession" ->
                assertThatThrownBy(
                    () -> execute(connection, "SELECT pg_terminate_backend(pg_backend_pid())"));
            case "isRemoved" -> journal(storage).remove(NAME);
            default -> throw new IllegalStateException();
          }
        };

    assertThatThrownBy(() -> journal(storage).deliver(NAME, failing)).isInstanceOf(Exception.class);
    assertThat(database.count("bills")).isZero();
    if (!mishap.equals("isRemoved")) {
      journal(storage).deliver(NAME, billing);
      journal(storage).deliver(NAME, billing);
      assertThat(database.query("SELECT sum(entries) FROM bills")).isEqualTo("1");
    }
  }

  @Test
  void aSlowConsumerKeepsItsTurnAndNoSnapshotUntilItsServerFallsSilent() throws Exception {
    TcpProxy link = proxy();
    PostgresStorage slow =
        openWithShortCalls(urlVia(link) + "&ApplicationName=" + database.schema());
    journal(storage).register(NAME, 100);
    create(storage, "awaited");
    CountDownLatch release = new CountDownLatch(1);
    closeLater(release::countDown);
    Future<Delivery> stuck = inBackground(() -> deliver(slow, batch -> release.await()));
    String outlastsItsTimeout =
        "pg_stat_activity WHERE application_name = '%s' AND xact_start < clock_timestamp() - interval '4 s'"
            + " AND backend_xmin IS NULL AND backend_xid IS NULL";

    await().until(() -> database.count(outlastsItsTimeout.formatted(database.schema())) == 1);
    assertThat(deliver(storage, entries::addAll)).isEqualTo(Delivery.BUSY);
    link.freeze();
    await().until(() -> deliver(storage, entries::addAll) == Delivery.CAUGHT_UP);
    release.countDown();

    assertThat(entries).hasSize(1);
    assertThatThrownBy(stuck::get).hasCauseInstanceOf(StorageException.class);
  }

  @Test
  void aCommitThatTheSynchronousReplicaLacksIsNotDelivered() throws Exception {
    TestClusterPair pair = closeLater(new TestClusterPair());
    pair.setSynchronous(true);
    TestDatabase replicated = TestDatabase.on(pair);
    PostgresStorage writer = open(replicated.url(), DEFAULTS);
    PostgresStorage consuming = openWithShortCalls(replicated.url());
    long id = create(writer, "old");
    journal(writer).register(NAME, 100);
    var update = update(writer, id, "never replicated");
    pair.replica().crash();
    inBackground(() -> writer.apply(List.of(update)));
    pair.awaitWaiting("ulda_replace");
    pair.cancelWaits();
    await().until(() -> replicated.count("ulda_journal") == 1);

    failure(() -> deliver(consuming, entries::addAll));
    assertThat(entries).isEmpty();
    pair.replica().restart();

    await()
        .ignoreExceptions()
        .until(() -> deliver(consuming, entries::addAll) == Delivery.CAUGHT_UP);
    assertThat(entries).extracting(JournalEntry::id).containsOnly(id);
  }

  @Test
  void aConsumerDoesNotWaitForAReplicaThatTheWritesAreSetToIgnore() throws Exception {
    TestClusterPair pair = closeLater(new TestClusterPair());
    pair.setSynchronous(true);
    PostgresStorage local =
        openWithShortCalls(TestDatabase.on(pair).url() + "&options=-c%20synchronous_commit=local");
    journal(local).register(NAME, 100);
    pair.replica().crash();
    long id = create(local, "only here");

    assertThat(deliver(local, entries::addAll)).isEqualTo(Delivery.CAUGHT_UP);

    assertThat(entries).extracting(JournalEntry::id).containsExactly(id);
  }

  private static Delivery deliver(PostgresStorage storage, JournalConsumer consumer)
      throws Exception {
    return storage.journal().orElseThrow().deliver(NAME, consumer);
  }

  private static Journal journal(PostgresStorage storage) {
    return Administration.of(storage).journal();
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
