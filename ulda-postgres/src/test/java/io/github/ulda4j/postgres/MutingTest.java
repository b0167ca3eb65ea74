package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StoredWitness;
import java.sql.Connection;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A commit that no other server watches stays out of the log, and no watcher misses one. */
class MutingTest extends Fixtures {
  private final PostgresStorage writer = open();
  private final Server other = new Server(open());

  @Test
  void aBusyRecordThatNobodyWatchesIsNoLongerLogged() {
    long id = create(writer, "old");
    writeUntilMuted(id);
    String logged = lastLogged();

    write(writer, id, "unwatched");

    assertThat(lastLogged()).isEqualTo(logged);
  }

  @Test
  void aReadBringsEveryLaterCommitBack() {
    long id = create(writer, "old");
    writeUntilMuted(id);

    long version = other.read(id);
    write(writer, id, "first");
    write(writer, id, "second");

    other.awaitPayloadsAfter(version, id, "first", "second");
  }

  @Test
  void aWriteBringsEveryLaterCommitBack() {
    long id = create(writer, "old");
    writeUntilMuted(id);
    Mutation update = update(writer, id, "own");

    other.watching.add(id);
    other.storage.apply(List.of(update));
    write(writer, id, "later");

    other.awaitPayloadsAfter(update.expected().version() + 1, id, "later");
  }

  @Test
  void aCommitIsLoggedWhileAnyServerWatchesIt() {
    long id = create(writer, "old");
    Server third = new Server(open());
    third.read(id);
    writeUntilMuted(id);
    long version = read(writer, id).version();

    write(writer, id, "new");

    third.awaitPayloadsAfter(version, id, "new");
  }

  @Test
  void aMixedCommitIsLoggedWithoutItsMutedPayloads() {
    long muted = create(writer, "old");
    long first = create(writer, "old");
    long gone = create(writer, "old");
    long last = create(writer, "old");
    LongStream.of(first, gone, last).forEach(other::read);
    writeUntilMuted(muted);
    database.execute("CALL ulda_join(5, 5, 0, 600000)");
    database.execute("INSERT INTO ulda_muted VALUES (" + muted + ", 5)");

    writer.applyGroup(
        List.of(
            List.of(update(writer, first, "one"), update(writer, muted, "unwatched")),
            List.of(
                new Mutation.Delete(gone, update(writer, gone, "").expected()),
                update(writer, last, "two"))));

    other.awaitPayloadsAfter(0, first, "one");
    other.awaitPayloadsAfter(0, last, "two");
    assertThat(other.changes).contains(new Change.Deleted(gone, 1));
    assertThat(database.query("SELECT encode(data, 'escape') FROM ulda_log ORDER BY seq DESC"))
        .isEqualTo("witness 0onewitness 0two");
  }

  @Test
  void aReadWaitsForACommitThatIsLeftOutOfTheLog() throws Exception {
    long id = create(writer, "old", "ann");
    writeUntilMuted(id);
    Mutation growing = update(writer, id, "left out of the log");
    // A write charges its owner after it has decided what to log.
    Connection usage = hold("SELECT FROM ulda_usage FOR UPDATE");
    inBackground(() -> writer.apply(List.of(growing)));
    await().until(() -> waitingForLocks() == 1);

    Future<Long> reading = inBackground(() -> other.read(id));
    await().until(() -> reading.isDone() || waitingForLocks() == 2);
    usage.close();

    assertThat(reading.get()).isEqualTo(growing.expected().version() + 1);
  }

  @Test
  void aMutingThatArrivesAfterItsUnmutingIsRefused() {
    long id = create(writer, "old");
    writeUntilMuted(id);
    long version = other.read(id);

    String member = database.query("SELECT id FROM ulda_members");
    database.execute("CALL ulda_mute(%s, 0, '{%d}', NULL)".formatted(member, id));
    write(writer, id, "new");

    other.awaitPayloadsAfter(version, id, "new");
  }

  @Test
  void watchesThatBeginAmidCommitsMissNone() throws Exception {
    long id = create(writer, "old");
    for (int round = 0; round < 20; round++) {
      other.watching.clear();
      writeUntilMuted(id);
      Future<Long> reading = inBackground(() -> other.read(id));
      while (!reading.isDone()) {
        write(writer, id, "racing");
      }
      write(writer, id, "last");

      long seen = reading.get();
      List<Long> later =
          LongStream.rangeClosed(seen + 1, read(writer, id).version()).boxed().toList();
      await()
          .untilAsserted(
              () -> assertThat(other.changes.stream().map(Change::version)).containsAll(later));
    }
  }

  @Test
  void aServerThatLeavesTakesItsMutedRecordsAlong() {
    writeUntilMuted(create(writer, "old"));

    other.storage.close();

    assertThat(database.count("ulda_muted")).isZero();
  }

  @Test
  void aServerThatHasMutedAllItMayMakesRoomForNewlyBusyRecords() {
    other.storage.close();
    new Server(open(database.url(), DEFAULTS.withFeedTimeout(Duration.ofSeconds(3))));
    NewResource empty = new NewResource(bytes("w"), bytes(""));
    for (int half = 1; half <= 2; half++) {
      long[] ids = writer.create(Collections.nCopies(MutedRecords.CAPACITY / 2, empty));
      await()
          .until(
              () -> {
                touch(ids);
                return database.count("ulda_muted WHERE id = " + ids[ids.length - 1]) == 1;
              });
    }

    writeUntilMuted(create(writer, "old"));

    assertThat(database.count("ulda_muted")).isLessThanOrEqualTo(MutedRecords.CAPACITY);
  }

  private void touch(long[] ids) {
    List<StoredWitness> stored = writer.readWitnesses(ids);
    writer.apply(
        IntStream.range(0, ids.length)
            .<Mutation>mapToObj(
                i -> new Mutation.Update(ids[i], stored.get(i), bytes("w"), bytes("")))
            .toList());
  }

  private void writeUntilMuted(long id) {
    await()
        .until(
            () -> {
              write(writer, id, "old");
              return database.count("ulda_muted WHERE id = " + id) == 1;
            });
  }

  private String lastLogged() {
    return database.query("SELECT last_value FROM ulda_log_seq_seq");
  }

  /** Watches the records that it has read, as a server does. */
  private static final class Server extends Watcher {
    final Set<Long> watching = ConcurrentHashMap.newKeySet();
    final PostgresStorage storage;

    Server(PostgresStorage storage) {
      this.storage = storage;
      storage.openFeed(this);
    }

    @Override
    public long[] watched(long[] ids) {
      return Arrays.stream(ids).filter(watching::contains).toArray();
    }

    long read(long id) {
      watching.add(id);
      return Fixtures.read(storage, id).version();
    }

    void awaitPayloadsAfter(long version, long id, String... payloads) {
      await()
          .untilAsserted(
              () ->
                  assertThat(changes)
                      .filteredOn(change -> change.id() == id && change.version() > version)
                      .map(change -> ((Change.Updated) change).resource().payload())
                      .map(payload -> new String(payload, UTF_8))
                      .containsExactly(payloads));
    }
  }
}
