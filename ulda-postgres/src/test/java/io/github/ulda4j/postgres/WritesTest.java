package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.postgres.internal.write.Vacuum;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StorageException.Kind;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class WritesTest extends Fixtures {
  @Test
  void aRowThatIsSkippedOnceThoughItIsNotStaleIsWrittenAtTheNextAttempt() {
    PostgresStorage skipping = open();
    long id = create(skipping, "old");
    database.execute(
        """
        CREATE SEQUENCE attempts;
        CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
          AS $$ BEGIN RETURN CASE WHEN nextval('attempts') > 1 THEN new END; END $$;
        CREATE TRIGGER skip BEFORE UPDATE ON ulda_resources FOR EACH ROW EXECUTE FUNCTION skip()""");

    write(skipping, id, "new");

    assertThat(read(skipping, id).version()).isOne();
  }

  @Test
  void aCollidingIdNeitherOverwritesNorFailsTheCreate() {
    PrimitiveIterator.OfLong ids = LongStream.of(7, 8, 7, 9, 9, 10, 11).iterator();
    PostgresStorage storage =
        closeLater(PostgresStorage.open(database.url(), DEFAULTS, ids::nextLong));
    create(storage, "first");
    NewResource next = new NewResource(bytes("witness"), bytes("next"));

    assertThat(storage.create(List.of(next, next))).containsExactly(10, 11);
    assertThat(payload(storage, 7)).isEqualTo("first");
    assertThat(database.count("ulda_resources")).isEqualTo(3);
  }

  @Test
  void theSameWitnessAtAnotherVersionIsStale() {
    PostgresStorage storage = open();
    long id = create(storage, "first");
    StoredWitness stored = storage.readWitnesses(new long[] {id}).get(0);
    List<Mutation> batch = List.of(new Mutation.Update(id, stored, stored.witness(), bytes("x")));

    assertThat(storage.apply(batch)).isTrue();
    assertThat(storage.apply(batch)).isFalse();
  }

  @Test
  void aStatementFailingInTheMiddleOfABatchOrAGroupWritesNothing() {
    PostgresStorage storage = open();
    Watcher other = watch(open());
    long[] ids = LongStream.range(0, 3).map(i -> create(storage, "old")).sorted().toArray();
    database.execute("ALTER TABLE ulda_resources ADD CHECK (payload <> 'refused')");
    Mutation first = update(storage, ids[0], "new");
    Mutation bad = update(storage, ids[1], "refused");
    Mutation last = new Mutation.Delete(ids[2], first.expected());

    StorageException batch = failure(() -> storage.apply(List.of(first, bad, last)));
    StorageException group =
        failure(() -> storage.applyGroup(List.of(List.of(first), List.of(bad), List.of(last))));

    assertThat(List.of(batch.kind(), group.kind())).containsOnly(Kind.ROLLED_BACK);
    assertThat(batch).hasMessage("PostgreSQL: a constraint was violated (SQLState 23514)");
    assertThat(database.count("ulda_resources WHERE version = 0")).isEqualTo(3);
    assertThat(storage.apply(List.of(first))).isTrue();
    other.awaitVersions(1L);
    assertThat(other.changes).allMatch(change -> change.id() == ids[0]);
  }

  @Test
  void aRowThatStaysLockedIsAProvenRollback() throws Exception {
    PostgresStorage storage = openWithShortCalls(database.url());
    Mutation update = update(storage, create(storage, "old"), "new");
    hold("SELECT FROM ulda_resources FOR UPDATE");

    StorageException failure = failure(() -> storage.apply(List.of(update)));

    assertThat(failure.kind()).isEqualTo(Kind.ROLLED_BACK);
    assertThat(failure).hasMessageContaining("55P03");
  }

  @Test
  void aRecordThatFitsAPageIsNotCutIntoChunks() {
    PostgresStorage storage = open();

    write(storage, create(storage, "x".repeat(3000), "ann"), "y".repeat(7900));

    assertThat(
            database.query(
                "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE oid = 'ulda_resources'::regclass"))
        .isEqualTo("0");
  }

  @Test
  void replacedPayloadsAreVacuumedWithoutWaitingForAutovacuum() {
    PostgresStorage storage = open();
    database.execute("ALTER TABLE ulda_resources SET (autovacuum_enabled = false)");
    long id = create(storage, "old");
    byte[] payload = new byte[1 << 20];

    for (int i = 0; i <= Vacuum.EVERY_BYTES / payload.length; i++) {
      storage.apply(List.of(update(storage, id, payload)));
    }

    await()
        .until(
            () ->
                database.count(
                        "pg_stat_user_tables WHERE relid = 'ulda_resources'::regclass AND vacuum_count > 0")
                    == 1);
  }

  @Test
  void aWriteBeyondWhatPostgresTakesIsTooLarge() {
    NewResource resource = new NewResource(bytes("witness"), new byte[1 << 20]);
    PostgresStorage storage = open();

    assertThat(failure(() -> storage.create(Collections.nCopies(1024, resource))).kind())
        .isEqualTo(Kind.FULL);
  }

  @Test
  void commitsAreSynchronousWhereTheDefaultIsNot() {
    String asynchronous = "&options=-c%20synchronous_commit=off";
    PostgresStorage storage = open(database.url() + asynchronous, DEFAULTS);
    database.execute(
        """
        CREATE TABLE seen (setting text);
        CREATE FUNCTION probe() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
        BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT OR UPDATE ON ulda_resources
          INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION probe()""");

    write(storage, create(storage, "old"), "new");

    assertThat(database.query("SELECT string_agg(setting, ' ') FROM seen")).isEqualTo("on on");
  }

  @Test
  void racingGroupsOfSeveralServersStayWholeAndNeverDeadlock() throws Exception {
    PostgresStorage first = open();
    long[] ids = LongStream.range(0, 12).map(i -> create(first, "")).toArray();
    AtomicLongArray accepted = new AtomicLongArray(ids.length);
    List<Future<Integer>> racers = new ArrayList<>();
    for (PostgresStorage server : List.of(first, first, open(), open())) {
      Random random = new Random(racers.size());
      racers.add(inBackground(() -> race(server, ids, accepted, random)));
    }
    int refused = 0;
    for (Future<Integer> racer : racers) {
      refused += racer.get();
    }

    assertThat(refused).isPositive();
    assertThat(first.readWitnesses(ids).stream().mapToLong(StoredWitness::version).toArray())
        .isEqualTo(IntStream.range(0, ids.length).mapToLong(accepted::get).toArray());
  }

  @Test
  void aHundredThousandEntriesAreOneBatch() {
    PostgresStorage storage = open();
    long[] ids =
        storage.create(Collections.nCopies(100_000, new NewResource(bytes("w"), bytes(""))));
    StoredWitness created = new StoredWitness(bytes("w"), 0);

    assertThat(
            storage.apply(
                Arrays.stream(ids)
                    .<Mutation>mapToObj(
                        id ->
                            id % 2 == 0
                                ? new Mutation.Delete(id, created)
                                : new Mutation.Update(id, created, bytes("v"), bytes("x")))
                    .toList()))
        .isTrue();
    assertThat(storage.readWitnesses(ids).stream().map(w -> w == null ? 0 : w.version()))
        .isEqualTo(Arrays.stream(ids).mapToObj(id -> id % 2).toList());
  }

  /** Sends groups of three random batches, and returns how many batches were stale. */
  private static int race(
      PostgresStorage storage, long[] ids, AtomicLongArray accepted, Random random) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, ids.length).boxed().toList());
    int refused = 0;
    for (int round = 0; round < 150; round++) {
      Collections.shuffle(order, random);
      List<StoredWitness> stored = storage.readWitnesses(ids);
      List<List<Integer>> group =
          List.of(order.subList(0, 1), order.subList(1, 3), order.subList(3, 6));
      List<List<Mutation>> batches = new ArrayList<>();
      for (List<Integer> batch : group) {
        batches.add(
            batch.stream()
                .<Mutation>map(
                    i -> new Mutation.Update(ids[i], stored.get(i), bytes("w"), bytes("")))
                .toList());
      }
      boolean[] applied = storage.applyGroup(batches);
      for (int i = 0; i < applied.length; i++) {
        if (applied[i]) {
          group.get(i).forEach(accepted::incrementAndGet);
        } else {
          refused++;
        }
      }
    }
    return refused;
  }
}
