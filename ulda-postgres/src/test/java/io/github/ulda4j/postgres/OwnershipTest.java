package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.Quota;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** What PostgreSQL adds to the contract of ownership: races, locks, and what a row costs. */
class OwnershipTest extends Fixtures {
  private static final Quota QUOTA = new Quota(12, 500);
  private static final List<String> OWNERS = List.of("ann", "Bob", "\uFFFD", "\uD83D\uDE00");

  @Test
  void groupsOfManyOwnersRaceOnTwoServersWithoutADeadlockOrAPassedQuota() throws Exception {
    List<PostgresStorage> servers = List.of(open(), open());
    List<Future<Integer>> refusals =
        IntStream.range(0, 6)
            .mapToObj(i -> inBackground(() -> churn(servers.get(i % 2), new Random(i))))
            .toList();

    int refused = 0;
    for (Future<Integer> count : refusals) {
      refused += count.get();
    }

    assertThat(refused).isPositive();
    assertThat(database.miscountedOwners()).isNull();
  }

  @Test
  void aRefusalNamesItsOwnersOutsideItsMessageAndKeepsTheConnection() throws SQLException {
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setDataSource(database.dataSource());
    pool.setMaximumPoolSize(1);
    PostgresStorage storage = closeLater(PostgresStorage.open(pool));
    int backend = backendOf(pool);
    LogCapture log = closeLater(new LogCapture());
    List<NewResource> batch = List.of(resource("ann", 501), resource("Bob", 1));

    StorageException refusal = failure(() -> storage.create(batch));

    assertThat(refusal.ownersOverQuota()).containsExactly("ann");
    assertThat(refusal.getMessage() + log.text).doesNotContain("ann");
    assertThat(database.count("ulda_resources") + database.count("ulda_usage")).isZero();
    assertThat(backendOf(pool)).isEqualTo(backend);
  }

  @Test
  void anUpdateOfTheSameSizeDoesNotWaitForTheUsageRow() throws SQLException {
    PostgresStorage storage = open();
    long id = create(storage, "old", "ann");
    hold("LOCK ulda_usage");

    write(storage, id, "new");

    assertThat(payload(storage, id)).isEqualTo("new");
  }

  @Test
  void aWriteThatWaitsForARecordDoesNotHoldItsOwnersUsage() throws Exception {
    PostgresStorage storage = open();
    long id = create(storage, "old", "ann");
    Connection lock = hold("SELECT FROM ulda_resources FOR UPDATE");
    Future<Boolean> waiting =
        inBackground(() -> storage.apply(List.of(update(storage, id, "longer"))));
    await().until(() -> runningWrites() > 0);

    create(storage, "more", "ann");
    lock.close();

    assertThat(waiting.get()).isTrue();
    assertThat(usage(storage, "ann")).isEqualTo(new OwnerUsage("ann", 2, 10));
  }

  /** A row of more than eight columns has a longer header, for the bits that mark its nulls. */
  @Test
  void aRecordWithoutAnOwnerOrALifetimeTakesEightBytesMoreThanInTheFirstFormat() {
    PostgresStorage storage = open();
    write(storage, create(storage, "old"), "new");

    assertThat(
            database.count(
                "ulda_resources r WHERE pg_column_size(r) = 8 + pg_column_size((id, version, witness, payload))"))
        .isOne();
    assertThat(database.count("ulda_usage")).isZero();
  }

  @Test
  void updatesAddNoIndexEntryExceptAnOwnedRecordsFirstInAMinute() {
    PostgresStorage storage = open();
    long[] ids = {create(storage, "old"), create(storage, "old", "ann")};
    for (int i = 0; i < 100; i++) {
      write(storage, ids[i % 2], "version " + i);
    }
    storage.close();

    String statistics = "pg_stat_user_tables WHERE relid = 'ulda_resources'::regclass";
    await().until(() -> database.count(statistics + " AND n_tup_upd = 100") == 1);
    assertThat(database.count(statistics + " AND n_tup_hot_upd > 95")).isOne();
  }

  @Test
  void anOwnersRecordsAreListedWithinAndAcrossRanksAndAlsoWithoutOne() throws Exception {
    PostgresStorage storage = open();
    owned(storage)
        .importAll(
            source(
                LongStream.rangeClosed(1, 7)
                    .mapToObj(id -> portable(id, 1, id == 7 ? "Bob" : "ann"))));
    database.execute(
        "UPDATE ulda_resources SET owner_rank = ('{2147483647,5,5,NULL,4,5,5}'::integer[])[id]");

    assertThat(Administration.of(storage).listByOwner("ann", -1, 0, 1).andFollowing())
        .extracting(RecordInfo::id)
        .containsExactly(4L, 5L, 2L, 3L, 6L, 1L);
    assertThat(owned(storage).listByOwner("ann", Long.MAX_VALUE, 0, 9)).isEmpty();
    assertThat(export(storage, "ann")).hasSize(6);
  }

  @Test
  void anOwnerIsHeldToItsOwnQuotaAndNotToAnothersInItsGroup() {
    PostgresStorage storage = open();
    NewResource roomy = new NewResource(bytes("w"), new byte[900], "ann", Quota.UNLIMITED);
    NewResource tight = new NewResource(bytes("w"), new byte[5], "Bob", new Quota(1, 5));

    storage.create(List.of(roomy, roomy, tight));

    assertThat(failure(() -> storage.create(List.of(roomy, tight))).ownersOverQuota())
        .containsExactly("Bob");
  }

  @Test
  void theListingByLastWriteIsInOrderWithinAndAcrossMinutes() throws Exception {
    PostgresStorage storage = open();
    owned(storage)
        .importAll(
            source(
                LongStream.of(180_000, 59_999, 60_001, 5, 60_000)
                    .mapToObj(id -> portable(id, 1, "ann"))));

    assertThat(owned(storage).listByLastWrite(Instant.MIN, 0, 4))
        .map(RecordInfo::id)
        .containsExactly(5L, 59_999L, 60_000L, 60_001L);
    assertThat(owned(storage).listByLastWrite(Instant.ofEpochSecond(60, 1), 0, 4))
        .map(RecordInfo::id)
        .containsExactly(60_001L, 180_000L);
    assertThat(owned(storage).listByLastWrite(Instant.MAX, 0, 4)).isEmpty();
  }

  @Test
  void theLastWriteIsIndexedOnlyOnceItIsListed() throws Exception {
    String index =
        "pg_index WHERE indexrelid = to_regclass('ulda_resources_by_minute') AND indisvalid";
    PostgresStorage storage = open();
    long id = create(storage, "note", "ann");
    owned(storage).listByOwner("ann", 0, 0, 9);
    assertThat(database.count(index)).isZero();

    assertThat(owned(storage).listByLastWrite(Instant.MIN, 0, 9))
        .map(RecordInfo::id)
        .containsExactly(id);
    assertThat(database.count(index)).isOne();
  }

  @Test
  void theManualBuildsTheIndexThatAListingWould() throws Exception {
    String definition = "SELECT pg_get_indexdef('ulda_resources_by_minute'::regclass)";
    owned(open()).listByLastWrite(Instant.MIN, 0, 9);
    String built = database.query(definition);
    database.execute("DROP INDEX ulda_resources_by_minute");

    Files.readAllLines(Path.of("../docs/scaling.md")).stream()
        .filter(line -> line.startsWith("CREATE INDEX"))
        .forEach(database::execute);

    assertThat(database.query(definition)).isEqualTo(built);
  }

  @Test
  void theListingByLastWriteIsRightWhileAnotherServerBuildsItsIndex() throws Exception {
    PostgresStorage storage = open();
    owned(storage)
        .importAll(
            source(LongStream.of(180_000, 5, 60_000).mapToObj(id -> portable(id, 1, "ann"))));
    database.execute("UPDATE ulda_schema SET indexing_since = now() + interval '1 hour'");

    assertThat(owned(storage).listByLastWrite(Instant.MIN, 0, 2))
        .map(RecordInfo::id)
        .containsExactly(5L, 60_000L);
    assertThat(database.count("pg_class WHERE oid = to_regclass('ulda_resources_by_minute')"))
        .isZero();
  }

  @Test
  void assignmentsAndRevocationsReachEveryFeedInOrderWithCommits() throws Exception {
    PostgresStorage storage = open();
    PostgresStorage writer = open();
    List<Queue<String>> heard = List.of(listen(storage), listen(open()));
    long id = create(writer, "old", "ann");

    write(writer, id, "before");
    assertThat(owned(storage).assign(new long[] {id, 1}, "Bob")).containsExactly(id);
    assertThat(owned(storage).assign(new long[] {id}, "Bob")).isEmpty();
    owned(storage).revoke("any\0name");
    write(writer, id, "after");

    for (Queue<String> events : heard) {
      await()
          .untilAsserted(
              () ->
                  assertThat(events.stream().distinct())
                      .containsExactly(
                          "version 1", "reassigned " + id, "revoked any\0name", "version 2"));
    }
    assertThat(owned(storage).listUsage(null, 9)).containsExactly(new OwnerUsage("Bob", 1, 5));
  }

  @Test
  void aReassignmentIsReportedBeforeTheServersOwnNextCommitReturns() throws Exception {
    PostgresStorage storage = open();
    long id = create(storage, "old", "ann");
    Queue<String> events = listen(storage);
    // Only a poll calls this, so the feed stands still.
    database.execute("DROP FUNCTION ulda_poll");
    owned(open()).assign(new long[] {id}, "Bob");

    write(storage, id, "for Bob alone");

    assertThat(events).contains("reassigned " + id);
  }

  private static int backendOf(HikariDataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return connection.unwrap(PGConnection.class).getBackendPID();
    }
  }

  private static Queue<String> listen(PostgresStorage storage) {
    Queue<String> events = new ConcurrentLinkedQueue<>();
    storage.openFeed(
        new Watcher() {
          @Override
          public void committed(List<Change> batch) {
            events.add("version " + batch.get(0).version());
          }

          @Override
          public void reassigned(long[] ids) {
            events.add("reassigned " + ids[0]);
          }

          @Override
          public void revoked(String principalName) {
            events.add("revoked " + principalName);
          }
        });
    return events;
  }

  /** Returns how many calls were refused for a quota. Any other failure is thrown. */
  private static int churn(PostgresStorage storage, Random random) throws Exception {
    int refused = 0;
    for (int round = 0; round < 60; round++) {
      try {
        if (random.nextInt(3) == 0) {
          storage.create(
              IntStream.range(0, 3)
                  .mapToObj(i -> resource(OWNERS.get(random.nextInt(4)), random.nextInt(90)))
                  .toList());
        } else {
          storage.applyGroup(someBatches(storage, random));
        }
      } catch (StorageException e) {
        assertThat(e.ownersOverQuota()).as(e.getMessage()).isNotEmpty();
        refused++;
      }
      assertThat(owned(storage).usage(OWNERS))
          .allMatch(u -> u.records() <= QUOTA.records() && u.bytes() <= QUOTA.bytes());
    }
    return refused;
  }

  private static List<List<Mutation>> someBatches(PostgresStorage storage, Random random)
      throws Exception {
    List<List<Mutation>> batches = new ArrayList<>();
    for (String owner : OWNERS) {
      List<RecordInfo> all = new ArrayList<>(owned(storage).listByOwner(owner, 0, 0, 99));
      Collections.shuffle(all, random);
      for (RecordInfo info : all.subList(0, Math.min(1, all.size()))) {
        StoredWitness stored = storage.readWitnesses(new long[] {info.id()}).get(0);
        if (stored != null) {
          batches.add(
              random.nextInt(batches.size() + 1),
              List.of(
                  random.nextInt(5) == 0
                      ? new Mutation.Delete(info.id(), stored)
                      : new Mutation.Update(
                          info.id(), stored, bytes("next"), new byte[random.nextInt(120)], QUOTA)));
        }
      }
    }
    return batches;
  }

  private static NewResource resource(String owner, int size) {
    return new NewResource(bytes("witness"), new byte[size], owner, QUOTA);
  }
}
