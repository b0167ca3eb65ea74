package io.github.ulda4j.testkit;

import static io.github.ulda4j.Quota.UNLIMITED;
import static io.github.ulda4j.testkit.OwnedRows.assertOverQuota;
import static io.github.ulda4j.testkit.OwnedRows.deletion;
import static io.github.ulda4j.testkit.OwnedRows.fits;
import static io.github.ulda4j.testkit.OwnedRows.fresh;
import static io.github.ulda4j.testkit.OwnedRows.insert;
import static io.github.ulda4j.testkit.OwnedRows.newOwner;
import static io.github.ulda4j.testkit.OwnedRows.portable;
import static io.github.ulda4j.testkit.OwnedRows.resize;
import static io.github.ulda4j.testkit.OwnedRows.source;
import static io.github.ulda4j.testkit.Rows.assertStored;
import static io.github.ulda4j.testkit.Rows.ids;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The half of {@link OwnershipStorageContract} that is about the adapter's own reads and writes.
 */
@Timeout(120)
abstract class OwnedWritesContract {
  private static final int THREADS = 6;

  /** More than an adapter is likely to move in one piece. */
  static final int MANY = 3000;

  static final Instant LONG_AGO = Instant.parse("2001-02-03T04:05:06.789Z");
  private static final Duration CLOCK_ERROR = Duration.ofHours(1);
  private static final Quota NOTHING = new Quota(0, 0);

  final String ann = newOwner();
  final String bob = newOwner();
  StorageAdapter storage;
  OwnershipStorage owned;

  abstract StorageAdapter openStorage() throws Exception;

  @BeforeEach
  final void openAdapter() throws Exception {
    storage = openStorage();
    owned = storage.ownership().orElseThrow(() -> new AssertionError("ownership() is empty"));
  }

  @AfterEach
  final void closeAdapter() {
    if (storage != null) {
      storage.close();
    }
  }

  @Test
  void readsTellEachRecordsOwnerAndSize() throws Exception {
    long[] ids =
        storage.create(
            List.of(fresh(ann, 5, UNLIMITED), fresh(null, 7, UNLIMITED), fresh(bob, 0, UNLIMITED)));

    assertThat(Rows.witnesses(storage, ids))
        .extracting(StoredWitness::metadata)
        .containsExactly(new Metadata(ann, 5), new Metadata(null, 7), new Metadata(bob, 0));
    assertThat(Rows.read(storage, ids)).extracting(Resource::owner).containsExactly(ann, null, bob);
  }

  @Test
  void namesAreKeptAndComparedExactly() throws Exception {
    List<String> names =
        Stream.of("", " ", "a", "A", "é", "e\u0301", "🦊", "%", "'\"\\,{}", "x".repeat(470))
            .map(ann::concat)
            .toList();
    for (int i = 0; i < names.size(); i++) {
      insert(storage, names.get(i), i);
    }

    for (int i = 0; i < names.size(); i++) {
      assertUsage(names.get(i), 1, i);
      assertThat(listing(names.get(i))).extracting(RecordInfo::owner).containsOnly(names.get(i));
    }
  }

  @Test
  void aWriteKeepsTheOwnerAndCountsTheVersionAndSetsTheTime() throws Exception {
    Resource old = imported(portable(ann, 5, 7, LONG_AGO)).get(0).resource();

    mustApply(storage, List.of(resize(storage, old, 5, UNLIMITED)));
    insert(storage, bob, 1);

    assertThat(Rows.witnesses(storage, old.id()).get(0).version()).isEqualTo(8);
    assertThat(Rows.read(storage, old.id())).extracting(Resource::version).containsExactly(8L);
    assertThat(listing(ann)).extracting(RecordInfo::version).containsExactly(8L);
    assertThat(listing(bob)).extracting(RecordInfo::version).containsExactly(0L);
    assertWrittenJustNow(ann);
    assertWrittenJustNow(bob);
  }

  @Test
  void aMutationThatExpectsAnEarlierOwnerIsStale() throws Exception {
    for (String first : Arrays.asList(null, ann)) {
      List<Resource> rows = insert(storage, first, 5);
      Mutation update = resize(storage, rows.get(0), 9, UNLIMITED);
      owned.assign(ids(rows), bob);

      assertThat(storage.apply(List.of(update))).as("an update applied").isFalse();
      assertThat(storage.apply(List.of(Rows.deletion(update)))).as("a deletion applied").isFalse();
      assertStored(storage, rows);
    }
    assertUsage(bob, 2, 10);
  }

  @Test
  void aMutationThatExpectsAnEarlierSizeIsStale() throws Exception {
    Resource row = insert(storage, ann, 5).get(0);
    Mutation late = resize(storage, row, 9, UNLIMITED);
    mustApply(
        storage,
        List.of(new Mutation.Update(row.id(), late.expected(), row.witness(), new byte[6])));

    assertThat(storage.apply(List.of(late))).as("a stale update applied").isFalse();
    assertUsage(ann, 1, 6);
  }

  @Test
  void usageFollowsCreatesUpdatesAndDeletions() throws Exception {
    List<Resource> rows = insert(storage, ann, 10, 0, 30);
    Resource other = insert(storage, bob, 7).get(0);
    assertUsage(ann, 3, 40);

    mustApply(
        storage,
        List.of(
            resize(storage, rows.get(0), 4, UNLIMITED),
            resize(storage, rows.get(1), 100, UNLIMITED),
            deletion(storage, rows.get(2)),
            deletion(storage, other)));

    assertUsage(ann, 2, 104);
    assertUsage(bob, 0, 0);
  }

  @Test
  void usageFollowsAMutationThatExpectsNoMetadata() throws Exception {
    Resource row = insert(storage, ann, 10).get(0);

    mustApply(storage, List.of(Rows.update(row.id(), new StoredWitness(row.witness()), 25)));

    assertUsage(ann, 1, 25);
  }

  @Test
  void usageAnswersInTheOrderAskedWithZerosForAStranger() throws Exception {
    String stranger = newOwner();
    insert(storage, ann, 1);
    insert(storage, bob, 2, 3);
    List<OwnerUsage> expected =
        new ArrayList<>(
            List.of(
                new OwnerUsage(ann, 1, 1),
                new OwnerUsage(stranger, 0, 0),
                new OwnerUsage(bob, 2, 5)));

    assertThat(owned.usage(List.of(ann, stranger, bob))).isEqualTo(expected);
    Collections.reverse(expected);
    assertThat(owned.usage(List.of(bob, stranger, ann))).isEqualTo(expected);
  }

  @Test
  void aCreateMayFillAQuotaButNotPassIt() throws Exception {
    Quota quota = new Quota(3, 100);
    assertOverQuota(() -> storage.create(List.of(fresh(ann, 101, quota))), ann);
    storage.create(List.of(fresh(ann, 60, quota)));
    assertOverQuota(
        () -> storage.create(List.of(fresh(ann, 20, quota), fresh(ann, 21, quota))), ann);
    storage.create(List.of(fresh(ann, 40, quota), fresh(ann, 0, quota)));
    assertOverQuota(() -> storage.create(List.of(fresh(ann, 0, quota))), ann);

    assertUsage(ann, 3, 100);
  }

  @Test
  void anUpdateMayFillAQuotaButNotPassIt() throws Exception {
    Quota quota = new Quota(2, 100);
    List<Resource> rows = insert(storage, ann, 10, 10);

    assertOverQuota(() -> storage.apply(List.of(resize(storage, rows.get(0), 91, quota))), ann);
    assertStored(storage, rows);
    mustApply(storage, List.of(resize(storage, rows.get(0), 90, quota)));

    assertUsage(ann, 2, 100);
  }

  @Test
  void aCallPastAQuotaWritesNothingAndNamesEachOwnerWhoIsOver() throws Exception {
    String cy = newOwner();
    List<Resource> rows = insert(storage, cy, 5);

    assertOverQuota(
        () ->
            storage.create(
                List.of(fresh(cy, 1, UNLIMITED), fresh(ann, 1, NOTHING), fresh(bob, 1, NOTHING))),
        ann,
        bob);
    Resource full = insert(storage, ann, 1).get(0);
    assertOverQuota(
        () ->
            storage.apply(
                List.of(deletion(storage, rows.get(0)), resize(storage, full, 2, NOTHING))),
        ann);

    assertStored(storage, rows);
    assertUsage(cy, 1, 5);
    assertUsage(bob, 0, 0);
  }

  @Test
  void whatDoesNotGrowUsageWorksPastAQuota() throws Exception {
    List<Resource> rows = insert(storage, ann, 50, 50);
    Resource first = rows.get(0);
    Resource second = rows.get(1);

    assertThatCode(
            () -> {
              mustApply(storage, List.of(resize(storage, first, 50, NOTHING)));
              mustApply(storage, List.of(resize(storage, first, 40, NOTHING)));
              mustApply(
                  storage,
                  List.of(
                      resize(storage, first, 60, NOTHING), resize(storage, second, 30, NOTHING)));
              mustApply(storage, List.of(deletion(storage, second)));
              mustApply(storage, List.of(resize(storage, first, 70, new Quota(0, 70))));
            })
        .doesNotThrowAnyException();

    assertUsage(ann, 1, 70);
  }

  @Test
  void aGroupCountsOnlyItsAppliedBatchesAndCannotPassAQuota() throws Exception {
    assumeTrue(storage instanceof GroupCommitStorage, "the adapter has no group commit");
    GroupCommitStorage grouping = (GroupCommitStorage) storage;
    assumeTrue(grouping.commitsGroups(), "the adapter has no group commit");
    Quota quota = new Quota(2, 100);
    List<Resource> rows = insert(storage, ann, 10, 10);
    Mutation first = resize(storage, rows.get(0), 60, quota);
    Mutation second = resize(storage, rows.get(1), 60, quota);

    assertOverQuota(() -> grouping.applyGroup(List.of(List.of(first), List.of(second))), ann);
    assertStored(storage, rows);
    assertThat(grouping.applyGroup(List.of(List.of(Rows.stale(first)), List.of(second))))
        .containsExactly(false, true);

    assertUsage(ann, 2, 70);
  }

  @Test
  void racingWritesFillAQuotaExactly() throws Exception {
    Quota quota = new Quota(Long.MAX_VALUE, 10);
    for (int round = 0; round < 5; round++) {
      String owner = newOwner();
      List<Resource> rows = insert(storage, owner, new int[round % 2 * THREADS + 1]);
      List<Boolean> outcomes =
          Waits.together(
              THREADS,
              thread ->
                  fits(
                      thread % 2 == 0 && thread < rows.size()
                          ? () ->
                              mustApply(
                                  storage, List.of(resize(storage, rows.get(thread), 5, quota)))
                          : () -> storage.create(List.of(fresh(owner, 5, quota)))));

      assertThat(Collections.frequency(outcomes, true)).as("writes that fitted").isEqualTo(2);
      assertUsage(owner, listing(owner).size(), 10);
    }
  }

  @Test
  void usageStaysTheSumWhileWritesRaceWithAssignments() throws Exception {
    List<Resource> rows = insert(storage, ann, 1, 2, 3, 4);

    Waits.together(
        THREADS,
        thread -> {
          for (int round = 0; round < 20; round++) {
            if (thread < 2) {
              owned.assign(ids(rows), (thread + round) % 2 == 0 ? ann : bob);
            } else {
              storage.apply(
                  List.of(resize(storage, rows.get(round % 4), thread * round, UNLIMITED)));
            }
          }
          return thread;
        });

    List<Resource> stored = Rows.read(storage, ids(rows));
    for (String owner : List.of(ann, bob)) {
      List<Resource> own = stored.stream().filter(row -> owner.equals(row.owner())).toList();
      assertUsage(owner, own.size(), own.stream().mapToLong(row -> row.payload().length).sum());
    }
  }

  /** Checks the stated usage, and that the owner's records add up to it. */
  final void assertUsage(String owner, long records, long bytes) throws Exception {
    OwnerUsage expected = new OwnerUsage(owner, records, bytes);
    assertThat(owned.usage(List.of(owner))).containsExactly(expected);
    List<RecordInfo> listed = listing(owner);
    assertThat(
            new OwnerUsage(owner, listed.size(), listed.stream().mapToLong(RecordInfo::size).sum()))
        .as("the sum of the listed records")
        .isEqualTo(expected);
  }

  final void assertWrittenJustNow(String owner) throws Exception {
    Instant now = Instant.now();
    for (RecordInfo info : listing(owner)) {
      assertThat(info.writtenAt()).isBetween(now.minus(CLOCK_ERROR), now.plus(CLOCK_ERROR));
      assertThat(info.writtenAt())
          .as("a time to the millisecond")
          .isEqualTo(Objects.requireNonNull(info.writtenAt()).truncatedTo(ChronoUnit.MILLIS));
    }
  }

  /** Returns an owner's records in the order of their IDs, and without their ranks. */
  final List<RecordInfo> listing(String owner) throws Exception {
    return owned.listByOwner(owner, 0, 0, 2 * MANY).stream()
        .map(
            info ->
                new RecordInfo(
                    info.id(), info.owner(), info.size(), info.version(), info.writtenAt()))
        .sorted(Comparator.comparingLong(RecordInfo::id))
        .toList();
  }

  final List<PortableRecord> imported(PortableRecord... records) throws Exception {
    return imported(List.of(records));
  }

  final List<PortableRecord> imported(List<PortableRecord> records) throws Exception {
    owned.importAll(source(records));
    return records;
  }
}
