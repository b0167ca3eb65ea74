package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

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
    database.execute(
        """
        CREATE TABLE gate ();
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
          SET lock_timeout = 0 AS $$ BEGIN LOCK gate; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE ON ulda_resources INITIALLY DEFERRED
          FOR EACH ROW WHEN (new.payload = 'unlogged') EXECUTE FUNCTION pause()""");
    PostgresStorage joiner = open();
    Connection gate = hold("LOCK gate");
    Mutation unlogged = update(writer, id, "unlogged");
    Future<Boolean> applied = inBackground(() -> writer.apply(List.of(unlogged)));
    await().until(() -> database.count("pg_locks WHERE relation = 'gate'::regclass") == 2);

    Future<String> seenAfterJoining =
        inBackground(
            () -> {
              watch(joiner);
              return payload(joiner, id);
            });
    await().until(() -> database.count("ulda_members WHERE beats > 0") == 1);
    write(writer, other, "not held up");
    await().during(Duration.ofMillis(200)).until(() -> !seenAfterJoining.isDone());
    gate.close();

    assertThat(applied.get()).isTrue();
    assertThat(seenAfterJoining.get()).isEqualTo("unlogged");
  }

  @Test
  void aCommitThatTookItsNumberFirstAndEndsLastIsNotSkipped() throws Exception {
    long other = create(writer, "other");
    write(writer, other, "ahead by one");
    Watcher watcher = watch(open());
    Connection slow =
        hold(
            "CALL ulda_apply(1, '0', 0, 0, '{1}', '{%d}', '{0}', '{witness}', '{0}', '{1}', '{1}',"
                    .formatted(id)
                + " 'wp', NULL)");

    write(writer, other, "quick");
    watcher.awaitVersions(2L);
    slow.commit();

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
    await().until(() -> database.count("ulda_log") + database.count("ulda_inbox") == 0);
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

    await().until(() -> database.count("ulda_members WHERE beats > 1") == 1);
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

    // Only the third report comes after it has joined again.
    await().until(() -> watcher.losses.get() >= 3);
    write(writer, id, "new");
    watcher.awaitVersions(1L);
  }

  /** Makes each commit fill a slice and be logged {@code age} ago, and keeps one more waiting. */
  private Watcher watchFullSlices(PostgresOptions options, String age) {
    database.execute(
        """
        CREATE FUNCTION inflate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          new.bytes := 1 << 30; new.logged_at := new.logged_at - interval '%s'; RETURN new; END $$;
        CREATE TRIGGER inflate BEFORE INSERT ON ulda_inbox FOR EACH ROW EXECUTE FUNCTION inflate()"""
            .formatted(age));
    Watcher watcher =
        new Watcher() {
          @Override
          public void committed(List<Change> batch) {
            super.committed(batch);
            write(writer, id, "next");
          }
        };
    open(database.url(), options).openFeed(watcher);
    write(writer, id, "first");
    return watcher;
  }

  /** Fails on every commit, so that its inbox never empties. */
  private static final class Stuck extends Watcher {
    @Override
    public void committed(List<Change> batch) {
      throw new IllegalStateException("stuck");
    }
  }
}
