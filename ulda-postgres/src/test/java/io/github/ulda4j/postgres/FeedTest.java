package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StoredWitness;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FeedTest extends Fixtures {
  /** Sweeps often, as any server may do for all. */
  private final PostgresStorage writer = open(database.url(), SHORT_FEED);

  private final long id = create(writer, "old");

  @Test
  void aLoneServerLogsNothing() {
    watch(writer);

    write(writer, id, "new");

    assertThat(database.count("ulda_log_seq_seq WHERE is_called")).isZero();
  }

  @Test
  void aStorageHasOneFeedAtATime() {
    Watcher first = watch(writer);

    assertThatIllegalStateException().isThrownBy(() -> watch(writer));
    first.feed.close();
    Watcher second = watch(writer);
    write(open(), id, "new");
    second.awaitVersions(1L);
    assertThat(first.changes).isEmpty();
  }

  @Test
  void joiningWaitsForAWriteThatDidNotSeeItAndHoldsUpNoOther() throws Exception {
    long other = create(writer, "other");
    PostgresStorage joiner = open();
    Connection gate = holdCommitOf("unlogged");
    Mutation unlogged = update(writer, id, "unlogged");
    Future<Boolean> applied = inBackground(() -> writer.apply(List.of(unlogged)));
    awaitHeldCommit();

    Watcher watcher = new Watcher();
    Future<String> seenAfterJoining =
        inBackground(
            () -> {
              joiner.openFeed(watcher);
              return payload(joiner, id);
            });
    await().until(() -> database.count("ulda_members WHERE beats > 0") == 1);
    write(writer, other, "not held up");
    gate.close();

    assertThat(applied.get()).isTrue();
    // On a slow machine the join may have stopped waiting, and must then report the loss.
    String seen = seenAfterJoining.get();
    await().until(() -> seen.equals("unlogged") != (watcher.losses.get() > 0));
  }

  @Test
  void anUnloggedWriteThatHangsLetsReadsGoOnAndIsALossWhenItEnds() throws Exception {
    Connection gate = holdCommitOf("unlogged");
    Mutation unlogged = update(writer, id, "unlogged");
    PostgresStorage patient = open(database.url(), DEFAULTS.withTimeout(Duration.ofMinutes(1)));
    inBackground(() -> patient.apply(List.of(unlogged)));
    awaitHeldCommit();

    PostgresStorage joiner = open();
    Watcher watcher = watch(joiner);
    assertThat(payload(joiner, id)).isEqualTo("old");
    assertThat(watcher.losses).hasValue(0);
    gate.close();

    await().until(() -> watcher.losses.get() == 1);
  }

  @Test
  void aCommitIsOneRowOfTheLogHoweverManyServersReadIt() {
    List<Watcher> watchers = Stream.generate(() -> watch(open())).limit(3).toList();

    write(writer, id, "new");

    watchers.forEach(watcher -> watcher.awaitVersions(1L));
    assertThat(database.query("SELECT last_value FROM ulda_log_seq_seq")).isEqualTo("1");
  }

  @Test
  void aRecordThatHasRestedIsWrittenOnlyOnce() {
    Watcher watcher = watch(open());
    write(writer, id, "first");
    await().until(() -> database.count("ulda_log") == 0);
    long other = create(writer, "other");
    TcpProxy proxy = proxy();
    watch(open(urlVia(proxy), DEFAULTS));
    proxy.refuse();

    write(writer, other, "keeps the log from being empty");
    write(writer, id, "second");

    watcher.awaitVersions(1L, 2L);
    assertThat(database.count("ulda_log")).isEqualTo(2);
    assertThat(database.count("ulda_replaced")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"update", "delete", "erase", "assign", "lifetime", "expiry check"})
  void aVersionReachesASlowServerWhateverThenHappensToItsRecord(String change) throws Exception {
    TcpProxy proxy = proxy();
    Watcher slow = watch(open(urlVia(proxy), DEFAULTS.withFeedTimeout(Duration.ofMinutes(1))));
    database.execute("UPDATE ulda_resources SET expires_millis = 9e15, expiry_check = 1");
    proxy.refuse();
    write(writer, id, "unread");
    StoredWitness stored = update(writer, id, "").expected();

    switch (change) {
      case "update" -> write(writer, id, "next");
      case "delete" -> writer.apply(List.of(new Mutation.Delete(id, stored)));
      case "erase" -> writer.apply(List.of(Mutation.Delete.forced(id, stored)));
      case "assign" -> writer.ownership().orElseThrow().assign(new long[] {id}, "ada");
      case "lifetime" ->
          writer
              .expiry()
              .orElseThrow()
              .setLifetime(new long[] {id}, Lifetime.of(Duration.ofDays(1)));
      default -> writer.expiry().orElseThrow().due(10);
    }
    assertThat(database.count("ulda_replaced")).isOne();
    proxy.heal();

    await().until(() -> !slow.changes.isEmpty());
    assertThat(((Change.Updated) List.copyOf(slow.changes).get(0)).resource().payload())
        .isEqualTo(bytes("unread"));
    assertThat(slow.losses).hasValue(0);
    await().until(() -> database.count("ulda_replaced") == 0);
  }

  /** A row that is written after a savepoint would not name the transaction that the log names. */
  @Test
  void aDriverThatSetsSavepointsByItselfHidesNoPayload() {
    Watcher watcher = watch(open());

    write(open(database.url() + "&autosave=always", DEFAULTS), id, "new");

    watcher.awaitVersions(1L);
    assertThat(watcher.losses).hasValue(0);
  }

  @Test
  void aCopyThatIsCommittedAfterItsRowOfTheLogWasSweptIsSweptToo() throws Exception {
    TcpProxy proxy = proxy();
    watch(open(urlVia(proxy), DEFAULTS));
    proxy.refuse();
    write(writer, id, "unread");
    // The division fails unless the version is copied.
    Connection late = hold("SELECT 1 / ulda_keep_unread('{%d}')".formatted(id));
    proxy.heal();
    await().until(() -> database.count("ulda_log") == 0);

    late.commit();

    await().until(() -> database.count("ulda_replaced") == 0);
  }

  @Test
  void commitsOfEverySizeAroundThatOfAPageAreStoredAndLogged() {
    Watcher watcher = watch(open());

    for (int size = 7600; size < 8200; size += 4) {
      write(writer, id, "x".repeat(size));
    }

    await().until(() -> watcher.changes.size() == 150);
  }

  @Test
  void aLongTransactionOfTheHostsHoldsBackNeitherTheFeedNorTheSweep() throws Exception {
    hold("SELECT pg_current_xact_id()");
    Watcher watcher = watch(open(database.url(), DEFAULTS));

    write(writer, id, "first");
    watcher.awaitVersions(1L);
    write(writer, id, "second");

    watcher.awaitVersions(1L, 2L);
    await().until(() -> database.count("ulda_log") == 0);
    assertThat(watcher.changes).hasSize(2);
  }

  @Test
  void aForcedDeletionThatBeganFirstIsReportedAfterTheUpdateThatItWaitedFor() throws Exception {
    TcpProxy proxy = proxy();
    Watcher watcher = watch(open(urlVia(proxy), DEFAULTS.withFeedTimeout(Duration.ofMinutes(1))));
    long[] ids = LongStream.of(id, create(writer, "old")).sorted().toArray();
    List<Mutation> deletions =
        LongStream.of(ids)
            .<Mutation>mapToObj(i -> Mutation.Delete.forced(i, update(writer, i, "").expected()))
            .toList();
    proxy.refuse();
    Connection lock = hold("SELECT FROM ulda_resources WHERE id = " + ids[0] + " FOR UPDATE");
    Future<Boolean> deleted = inBackground(() -> writer.apply(deletions));
    await().until(() -> waitingForLocks() == 1);

    write(writer, ids[1], "in between");
    lock.close();
    assertThat(deleted.get()).isTrue();
    proxy.heal();

    await().until(() -> watcher.changes.size() == 3);
    assertThat(watcher.changes).map(Change::version).containsExactly(1L, 1L, 2L);
  }

  @Test
  void aRenewalThatArrivesAfterALaterOneChangesNothing() {
    watch(open());
    String member = database.query("SELECT id FROM ulda_members");

    String renewed =
        database.query(
            "CALL ulda_renew(NULL, NULL, NULL, NULL, 0, %s, 0, 1, 0, 9000, false, '1:1:', NULL)"
                .formatted(member));

    assertThat(renewed).isEqualTo("f");
    assertThat(database.count("ulda_members WHERE watching")).isOne();
  }

  @Test
  void aCommitThatTookItsNumberFirstAndEndsLastIsNotSkipped() throws Exception {
    long other = create(writer, "other");
    write(writer, other, "ahead by one");
    Watcher watcher = watch(open());
    Connection slow = holdCommitOf("slow");
    inBackground(() -> writer.apply(List.of(update(writer, id, "slow"))));
    awaitHeldCommit();

    write(writer, other, "quick");
    watcher.awaitVersions(2L);
    slow.close();

    watcher.awaitVersions(2L, 1L);
  }

  @Test
  void aBacklogOfManySlicesArrivesInOrderAfterACut() {
    TcpProxy proxy = proxy();
    Watcher watcher = watch(open(urlVia(proxy), DEFAULTS.withFeedTimeout(Duration.ofMinutes(1))));
    proxy.refuse();
    for (int i = 0; i < 12; i++) {
      write(writer, id, Integer.toHexString(i).repeat(1 << 20));
    }

    proxy.heal();

    watcher.awaitVersions(LongStream.rangeClosed(1, 12).boxed().toArray(Long[]::new));
    assertThat(((Change.Updated) List.copyOf(watcher.changes).get(11)).resource().payload())
        .isEqualTo(bytes("b".repeat(1 << 20)));
    assertThat(watcher.losses).hasValue(0);
  }

  @Test
  void fullSlicesOfFreshCommitsAreNoLossHoweverLongTheyLast() {
    Duration feedTimeout = Duration.ofSeconds(3);
    Watcher watcher = watchFullSlices(DEFAULTS.withFeedTimeout(feedTimeout), "0 s");

    await().during(feedTimeout.plusSeconds(1)).until(() -> watcher.losses.get() == 0);

    assertThat(watcher.changes).hasSizeGreaterThan(1);
  }

  @Test
  void fullSlicesOfOldCommitsAreALoss() {
    Watcher watcher = watchFullSlices(SHORT_FEED, "1.5 s");

    await().until(() -> watcher.losses.get() > 0);
  }

  @Test
  void theLogIsDeletedOnceEveryServerHasReadItAndNoSooner() {
    TcpProxy proxy = proxy();
    Watcher slow = watch(open(urlVia(proxy), DEFAULTS));
    Watcher quick = watch(open());
    proxy.refuse();

    write(writer, id, "new");
    quick.awaitVersions(1L);
    await().during(Duration.ofMillis(300)).until(() -> database.count("ulda_log") == 1);
    proxy.heal();

    slow.awaitVersions(1L);
    await().until(() -> database.count("ulda_log") == 0);
  }

  @Test
  void theLastServerToLeaveTakesTheLogWithIt() {
    PostgresStorage reader = open();
    reader.openFeed(new Stuck());
    write(writer, id, "never read");
    writer.close();

    reader.close();

    assertThat(database.count("ulda_members") + database.count("ulda_log")).isZero();
  }

  @Test
  void aServerThatHangsKeepsReportingTheLossIsExpelledAndJoinsAgain() {
    TcpProxy proxy = proxy();
    PostgresOptions options = SHORT_CALLS.withFeedTimeout(Duration.ofSeconds(1));
    PostgresStorage reader =
        openWithShortCalls(database.url(), () -> PostgresStorage.open(urlVia(proxy), options));
    Watcher watcher = watch(reader);
    proxy.blackHole();
    write(writer, id, "missed");

    await().until(() -> watcher.losses.get() >= 3);
    await().until(() -> database.count("ulda_members") + database.count("ulda_log") == 0);
    proxy.heal();

    await().until(() -> database.count("ulda_members WHERE watching") == 1);
    // A read returns only once the feed follows the log again.
    awaitPayload(reader, id, "missed");
    write(writer, id, "seen");
    watcher.awaitVersions(2L);
    proxy.cut();
  }

  @Test
  void aFrozenConnectionIsReplaced() {
    TcpProxy proxy = proxy();
    Watcher watcher = watch(open(urlVia(proxy), DEFAULTS.withFeedTimeout(Duration.ofSeconds(4))));
    proxy.freeze();

    write(writer, id, "new");

    watcher.awaitVersions(1L);
    proxy.cut();
  }

  @Test
  void aServerThatBeatsButNeverCatchesUpIsExpelled() {
    Stuck stuck = new Stuck();
    open(database.url(), SHORT_FEED).openFeed(stuck);
    String member = database.query("SELECT id FROM ulda_members");

    write(writer, id, "never read");

    await().until(() -> database.count("ulda_members WHERE id = " + member) == 0);
    await().until(() -> database.count("ulda_log") == 0 && stuck.losses.get() > 0);
  }

  @Test
  void anExpelledServerStillLogsForOthersAndReportsTheLossAfterRejoining() {
    AtomicBoolean lostAsMember = new AtomicBoolean();
    PostgresStorage expelled = open();
    expelled.openFeed(
        new Watcher() {
          @Override
          public void lost() {
            lostAsMember.set(database.count("ulda_members") == 2);
          }
        });
    String member = database.query("SELECT id FROM ulda_members");
    Watcher other = watch(open());

    database.execute("DELETE FROM ulda_members WHERE id = " + member);
    write(expelled, id, "new");

    other.awaitVersions(1L);
    await().untilTrue(lostAsMember);
  }

  @Test
  void aDatabaseSetBackInTimeIsALoss() {
    Watcher watcher = watch(open());

    database.execute("UPDATE ulda_members SET beats = 0");

    // Only the second report comes after it has joined again.
    await().until(() -> watcher.losses.get() >= 2);
    write(writer, id, "new");
    watcher.awaitVersions(1L);
  }

  /** Makes each commit fill a slice and be logged {@code age} ago, and keeps one more waiting. */
  private Watcher watchFullSlices(PostgresOptions options, String age) {
    database.execute(
        """
        CREATE FUNCTION inflate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          new.ids := new.ids || array_fill(1, '{65536}');
          new.logged_at := new.logged_at - interval '%s'; RETURN new; END $$;
        CREATE TRIGGER inflate BEFORE INSERT ON ulda_log FOR EACH ROW EXECUTE FUNCTION inflate()"""
            .formatted(age));
    Watcher watcher =
        new Watcher() {
          @Override
          public void committed(List<Change> batch) {
            super.committed(batch);
            // From the first commit on, two are always waiting.
            for (int i = changes.size() == 1 ? 2 : 1; i > 0; i--) {
              write(writer, id, "next");
            }
          }
        };
    open(database.url(), options).openFeed(watcher);
    write(writer, id, "first");
    return watcher;
  }

  /** Fails on every commit, so that it never catches up. */
  private static final class Stuck extends Watcher {
    @Override
    public void committed(List<Change> batch) {
      throw new IllegalStateException("stuck");
    }
  }
}
