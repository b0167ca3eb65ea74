package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/**
 * What the contract cannot show of expiry: its races, its index, and its news for other servers.
 */
class ExpiryTest extends Fixtures {
  private static final Lifetime AN_HOUR = Lifetime.of(Duration.ofHours(1));
  private static final String CHECK = "SELECT expiry_check FROM ulda_resources";

  private final PostgresStorage storage = open();
  private final ExpiryStorage expiry = storage.expiry().orElseThrow();
  private final long id = create(storage, "old", "ann");

  @Test
  void aRenewalThatCommitsAfterTheEndWinsAgainstTheSweepThatWaitedForIt() throws Exception {
    Connection gate = holdCommitOf("renewed");
    List<Mutation> renewal = List.of(renewal("renewed"));
    expiry.setLifetime(new long[] {id}, Lifetime.of(Duration.ofSeconds(2)));
    Future<Boolean> renewing = inBackground(() -> storage.apply(renewal));
    awaitHeldCommit();

    List<Mutation.Delete> due =
        await().until(() -> expiry.due(9).deletions(), found -> !found.isEmpty());
    Future<Boolean> sweeping = inBackground(() -> storage.apply(List.copyOf(due)));
    await().until(() -> waitingForLocks() == 2);
    gate.close();

    assertThat(renewing.get()).isTrue();
    assertThat(sweeping.get()).isFalse();
    assertThat(payload(storage, id)).isEqualTo("renewed");
  }

  /** An update that changed an indexed column would have to write to every index. */
  @Test
  void aRenewalLeavesTheIndexAloneUntilTheEarlierEndHasCome() throws Exception {
    expiry.setLifetime(new long[] {id}, Lifetime.of(Duration.ofMinutes(10)));
    String first = database.query(CHECK);

    assertThat(storage.apply(List.of(renewal("new")))).isTrue();
    assertThat(database.query(CHECK)).isEqualTo(first);

    database.execute("UPDATE ulda_resources SET expiry_check = 1");
    ExpiryStorage.Due due = expiry.due(9);
    assertThat(due.deletions()).isEmpty();
    assertThat(due.next()).isGreaterThan(Duration.ofMinutes(50));
    assertThat(database.count("ulda_resources WHERE expiry_check = expires_millis")).isOne();
  }

  @Test
  void aRenewedRecordThatIsLockedIsLeftForLater() throws Exception {
    expiry.setLifetime(new long[] {id}, AN_HOUR);
    database.execute("UPDATE ulda_resources SET expiry_check = 1");
    hold("SELECT FROM ulda_resources FOR UPDATE");

    assertThat(expiry.due(1).next()).isPositive().isLessThan(Duration.ofSeconds(1));
  }

  @Test
  void expiredRecordsAreFoundBehindManyRenewedOnes() throws Exception {
    database.execute(
        "INSERT INTO ulda_resources (id, version, witness, payload, expires_millis, expiry_check)"
            + " SELECT n, 0, 'w', '', 1e14, 1 FROM generate_series(1, 2500) n");
    expiry.setLifetime(new long[] {id}, Lifetime.until(Instant.ofEpochMilli(2)));

    assertThat(Administration.of(storage).deleteExpired()).isOne();
    assertThat(database.count("ulda_resources")).isEqualTo(2500);
  }

  @Test
  void aFeedHearsOfRecordsThatExpireByAnotherServersLifetimes() throws Exception {
    AtomicInteger reports = new AtomicInteger();
    open(database.url(), SHORT_FEED)
        .openFeed(
            new Watcher() {
              @Override
              public void recordsExpired() {
                reports.incrementAndGet();
              }
            });
    expiry.setLifetime(new long[] {id}, AN_HOUR);
    await().until(() -> database.count("ulda_members WHERE beats > 4") == 1);
    assertThat(reports).hasValue(0);

    expiry.setLifetime(new long[] {id}, Lifetime.until(Instant.EPOCH));

    await().until(() -> reports.get() > 0);
  }

  @Test
  void aDeletionOfTheListedVersionLosesToAWriteThatWasUnderWay() throws Exception {
    Administration admin = Administration.of(storage);
    List<RecordInfo> listed = admin.listByOwner("ann", null, 9).items();
    Connection gate = holdCommitOf("edited");
    Future<Boolean> editing =
        inBackground(() -> storage.apply(List.of(update(storage, id, "edited"))));
    awaitHeldCommit();

    Future<Long> deleting = inBackground(() -> admin.deleteIfUnchanged(listed));
    await().until(() -> waitingForLocks() == 2);
    gate.close();

    assertThat(editing.get()).isTrue();
    assertThat(deleting.get()).isZero();
    assertThat(payload(storage, id)).isEqualTo("edited");
  }

  @Test
  void watchersOnEveryServerAreToldOfALifetimeThatNoServerWrote() {
    long unowned = create(storage, "old");
    Administration admin = Administration.of(storage);
    admin.delete(id);
    List<UldaClient> watchers =
        List.of(connect(serve(database.url(), DEFAULTS)), connect(serve(database.url(), DEFAULTS)));
    watchers.forEach(watcher -> watcher.read(unowned));

    admin.setLifetime(Lifetime.of(Duration.ofMillis(100)), unowned);

    watchers.forEach(
        watcher -> assertThat(watcher.awaitChange().deleted()).containsExactly(unowned));
    assertThat(database.count("ulda_resources")).isZero();
  }

  private Mutation renewal(String payload) {
    return ((Mutation.Update) update(storage, id, payload)).withLifetime(AN_HOUR);
  }
}
