package io.github.ulda4j.postgres;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageException.Kind;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A row that someone else has locked holds up its own writes, and no others. */
class LockedRowsTest extends Fixtures {
  /** No wait for a lock ends by itself during a test. */
  private static final PostgresOptions PATIENT = DEFAULTS.withTimeout(Duration.ofHours(1));

  @Test
  void commandsThatShareAGroupWithLockedRecordsAreAnsweredMeanwhile() throws Exception {
    UldaClient client = connect(serve(database.url(), PATIENT));
    List<OwnedRecord> records =
        client.create(Stream.generate(OwnedRecord::random).limit(24).toList());
    List<OwnedRecord> locked = List.of(records.get(5), records.get(11), records.get(17));
    Connection lock =
        hold(
            "SELECT FROM ulda_resources WHERE id IN (%d, %d, %d) FOR UPDATE"
                .formatted(locked.stream().map(OwnedRecord::id).toArray()));

    List<CompletableFuture<Reply>> replies =
        records.stream().map(next -> client.send(Command.update(List.of(next.advance())))).toList();

    await().until(() -> replies.stream().filter(Future::isDone).count() == 21);
    lock.close();
    await().until(() -> replies.stream().allMatch(Future::isDone));
    assertThat(database.count("ulda_resources WHERE version = 1")).isEqualTo(24);
  }

  @Test
  void aGroupDoesNotWaitForALockedRecord() throws Exception {
    PostgresStorage storage = open(database.url(), PATIENT);
    Mutation locked = update(storage, create(storage, "locked"), "new");
    Mutation free = update(storage, create(storage, "free"), "new");
    hold("SELECT FROM ulda_resources WHERE payload = 'locked' FOR SHARE");

    assertSplit(() -> storage.applyGroup(List.of(List.of(locked), List.of(free))));
  }

  @Test
  void aGroupDoesNotWaitForALockedRowOfUsageButItsOwnerDoes() throws Exception {
    PostgresStorage storage = open(database.url(), PATIENT);
    Mutation anns = update(storage, create(storage, "old", "ann"), "longer");
    Mutation bobs = update(storage, create(storage, "old", "bob"), "longer");
    Connection lock = hold("SELECT FROM ulda_usage WHERE owner = 'ann' FOR UPDATE");

    assertSplit(() -> storage.applyGroup(List.of(List.of(anns), List.of(bobs))));
    assertSplit(() -> storage.create(List.of(recordOf("ann"), recordOf("bob"))));
    Future<long[]> own =
        inBackground(() -> storage.create(List.of(recordOf("ann"), recordOf("ann"))));
    await().until(() -> waitingForLocks() == 1);
    lock.close();

    assertThat(own.get()).hasSize(2);
    assertThat(database.miscountedOwners()).isNull();
  }

  @Test
  void moreLockedWritesThanConnectionsLeaveSomeFreeAndAllSucceedLater() throws Exception {
    PostgresStorage storage = open(database.url(), PATIENT.withConnections(4));
    List<Mutation> updates =
        Stream.generate(() -> update(storage, create(storage, "locked"), "new")).limit(8).toList();
    long free = create(storage, "free");
    Connection lock = hold("SELECT FROM ulda_resources WHERE payload = 'locked' FOR UPDATE");

    List<Future<Boolean>> writes =
        updates.stream().map(next -> inBackground(() -> storage.apply(List.of(next)))).toList();
    await().until(() -> waitingForLocks() >= 2);
    for (int i = 0; i < 50; i++) {
      inBackground(() -> storage.apply(List.of(update(storage, free, "new")))).get(30, SECONDS);
    }

    assertThat(writes).noneMatch(Future::isDone);
    lock.close();
    for (Future<Boolean> write : writes) {
      assertThat(write.get()).isTrue();
    }
  }

  @Test
  void aWriteThatFindsNoPlaceToWaitStillGivesUpInTheEnd() throws Exception {
    PostgresStorage storage = open(database.url(), DEFAULTS.withConnections(2));
    List<Mutation> updates =
        Stream.generate(() -> update(storage, create(storage, "old"), "new")).limit(3).toList();
    hold("SELECT FROM ulda_resources FOR UPDATE");

    for (var write :
        updates.stream()
            .map(next -> inBackground(() -> failure(() -> storage.apply(List.of(next)))))
            .toList()) {
      assertThat(write.get()).hasMessageContaining("55P03");
    }
  }

  @Test
  void aGroupWaitsForAnotherServersSlowWrite() throws Exception {
    PostgresStorage storage = open(database.url(), PATIENT);
    PostgresStorage other = open(database.url(), PATIENT);
    Mutation contested = update(storage, create(storage, "old"), "slow");
    Mutation free = update(storage, create(storage, "old"), "new");
    trigger("UPDATE", "PERFORM pg_sleep(1) WHERE new.payload = 'slow'");
    inBackground(() -> other.apply(List.of(contested)));
    await()
        .until(
            () ->
                database.count("pg_stat_activity WHERE wait_event = 'PgSleep'") > 0
                    || read(storage, contested.id()).version() == 1);

    assertThat(storage.applyGroup(List.of(List.of(contested), List.of(free))))
        .containsExactly(false, true);
  }

  private static void assertSplit(Runnable group) throws Exception {
    assertThat(inBackground(() -> failure(group::run)).get(30, SECONDS).kind())
        .isEqualTo(Kind.ROLLED_BACK);
  }

  private static NewResource recordOf(String owner) {
    return new NewResource(bytes("witness"), bytes("new"), owner, Quota.UNLIMITED);
  }
}
