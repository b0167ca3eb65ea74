package io.github.ulda4j.testkit;

import static io.github.ulda4j.testkit.OwnedRows.deletion;
import static io.github.ulda4j.testkit.OwnedRows.describe;
import static io.github.ulda4j.testkit.OwnedRows.insert;
import static io.github.ulda4j.testkit.OwnedRows.newOwner;
import static io.github.ulda4j.testkit.OwnedRows.portable;
import static io.github.ulda4j.testkit.OwnedRows.source;
import static io.github.ulda4j.testkit.Rows.assertStored;
import static io.github.ulda4j.testkit.Rows.ids;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static java.util.Comparator.comparingLong;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * The rules of {@link OwnershipStorage}, as JUnit tests that a plugin inherits. Override {@link
 * #openStorage()}, and run {@link StorageAdapterContract} too.
 *
 * <p>It cannot see whether usage survives a crash, or how much memory an export or import holds:
 * test those for your own storage. What a feed must report is in {@link ChangeFeedContract}.
 */
public abstract class OwnershipStorageContract extends OwnedWritesContract {
  /** Creates the tests. */
  protected OwnershipStorageContract() {}

  /**
   * Opens the adapter under test. It need not be empty, but nobody else may write to it during a
   * test. The contract closes each adapter before it opens the next.
   *
   * @return a new adapter
   * @throws Exception if it cannot be opened
   */
  @Override
  protected abstract StorageAdapter openStorage() throws Exception;

  @Test
  void usageIsListedInPagesWithoutOwnersWhoHaveNothing() throws Exception {
    List<OwnerUsage> expected = new ArrayList<>();
    for (String name : List.of("b", "A", "a", "_", "é", "B")) {
      insert(storage, ann + name, 0, expected.size());
      expected.add(new OwnerUsage(ann + name, 2, expected.size()));
    }
    mustApply(storage, List.of(deletion(storage, insert(storage, bob, 1).get(0))));

    List<OwnerUsage> all = owned.listUsage(null, Integer.MAX_VALUE);

    assertThat(all).containsAll(expected).doesNotHaveDuplicates();
    assertThat(all).extracting(OwnerUsage::owner).doesNotContain(bob);
    assertThat(owned.listUsage(null, 2)).isEqualTo(all.subList(0, 2));
    for (OwnerUsage last : expected) {
      assertThat(owned.listUsage(last.owner(), 2))
          .isEqualTo(all.stream().skip(all.indexOf(last) + 1L).limit(2).toList());
    }
  }

  @Test
  void anOwnersRecordsAreListedInPagesByRankAndThenById() throws Exception {
    insert(storage, bob, 1);
    List<RecordInfo> expected = infos(imported(many(ann, 7)));

    List<RecordInfo> all = owned.listByOwner(ann, 0, 0, 9);

    assertThat(listing(ann)).isEqualTo(expected);
    assertThat(all)
        .isSortedAccordingTo(comparingLong(RecordInfo::rank).thenComparingLong(RecordInfo::id));
    assertThat(owned.listByOwner(ann, 0, 0, 3)).isEqualTo(all.subList(0, 3));
    for (int i = 0; i < all.size(); i++) {
      assertThat(owned.listByOwner(ann, all.get(i).rank(), all.get(i).id(), 9))
          .isEqualTo(all.subList(i + 1, 7));
    }
  }

  @Test
  void recordsWithoutAnOwnerAreListedApart() throws Exception {
    long ownedId = insert(storage, ann, 1).get(0).id();
    long id = insert(storage, null, 9).get(0).id();

    assertThat(owned.listByOwner(null, 0, id - 1, 1))
        .containsExactly(new RecordInfo(id, null, 9, 0, null));
    assertThat(owned.listByOwner(null, 0, id, 5)).allMatch(info -> info.id() > id);
    assertThat(owned.listByOwner(null, 0, ownedId - 1, 5)).allMatch(info -> info.id() > ownedId);
  }

  @Test
  void ownedRecordsAreListedByLastWriteAndThenById() throws Exception {
    Instant start = LONG_AGO.minusMillis(ResourceIds.random() % 900_000_000_000L + 10);
    List<RecordInfo> expected = new ArrayList<>();
    for (int millis = 0; millis < 3; millis++) {
      Instant time = start.plusMillis(millis);
      expected.addAll(infos(imported(portable(ann, 1, 0, time), portable(bob, 2, 3, time))));
    }
    insert(storage, null, 1);

    assertThat(owned.listByLastWrite(start, 0, 3)).isEqualTo(expected.subList(0, 3));
    assertThat(owned.listByLastWrite(start.plusMillis(1), expected.get(2).id(), 3))
        .isEqualTo(expected.subList(3, 6));
    assertThat(owned.listByLastWrite(start.plusNanos(1000), 0, 4))
        .as("the records after a time between two milliseconds")
        .isEqualTo(expected.subList(2, 6));
    assertThat(owned.listByLastWrite(Instant.EPOCH, 0, MANY))
        .allMatch(info -> info.owner() != null);
  }

  @Test
  void anAssignmentMovesRecordsAndTheirUsage() throws Exception {
    List<Resource> rows =
        imported(portable(ann, 10, 4, LONG_AGO), portable(null, 5, 4, LONG_AGO)).stream()
            .map(PortableRecord::resource)
            .toList();
    insert(storage, ann, 1);

    assertThat(owned.assign(new long[] {ResourceIds.random(), ids(rows)[0], ids(rows)[1]}, bob))
        .containsExactlyInAnyOrder(ids(rows));

    assertStored(storage, rows);
    assertUsage(ann, 1, 1);
    assertUsage(bob, 2, 15);
    assertWrittenJustNow(bob);
    assertThat(listing(bob)).as("versions, which may rise").allMatch(info -> info.version() >= 4);
  }

  @Test
  void anAssignmentLeavesTheOwnersOwnRecordsAlone() throws Exception {
    List<RecordInfo> before = infos(imported(portable(ann, 10, 4, LONG_AGO)));

    assertThat(owned.assign(new long[] {before.get(0).id()}, ann)).isEmpty();

    assertThat(listing(ann)).isEqualTo(before);
    assertUsage(ann, 1, 10);
  }

  @Test
  void nobodySeesPartOfAnAssignment() throws Exception {
    long[] ids = ids(insert(storage, ann, new int[16]));
    AtomicInteger rounds = new AtomicInteger();

    Waits.together(
        2,
        thread -> {
          while (rounds.get() < 40 && !Thread.interrupted()) {
            if (thread == 0) {
              owned.assign(ids, rounds.incrementAndGet() % 2 == 0 ? ann : bob);
            } else {
              assertThat(Rows.witnesses(storage, ids).stream().map(StoredWitness::owner).distinct())
                  .as("owners of records that are always assigned together")
                  .hasSize(1);
            }
          }
          return thread;
        });
  }

  @Test
  void revokingAPrincipalLeavesItsRecords() throws Exception {
    List<Resource> rows = insert(storage, ann, 3);

    assertThatCode(() -> owned.revoke(ann)).doesNotThrowAnyException();

    assertStored(storage, rows);
  }

  @Test
  void anImportStoresEachRecordAsItIs() throws Exception {
    List<PortableRecord> records = new ArrayList<>(many(ann, MANY));
    records.add(portable(null, 0, 1L << 40, LONG_AGO));
    insert(storage, ann, 5);

    imported(records);
    imported();

    for (PortableRecord record : records.subList(MANY - 2, MANY + 1)) {
      assertThat(Rows.read(storage, record.resource().id()).get(0))
          .usingRecursiveComparison()
          .isEqualTo(record.resource());
    }
    assertThat(listing(ann).stream().filter(info -> info.size() != 5).toList())
        .isEqualTo(infos(records.subList(0, MANY)));
    assertUsage(ann, MANY + 1, 5 + MANY * 3);
  }

  @Test
  void anImportWhoseSourceThrowsStoresNothing() throws Exception {
    OwnershipStorage.Source records = source(many(ann, MANY));
    IOException failure = new IOException("the file is cut short");

    assertThat(
            catchThrowable(
                () ->
                    owned.importAll(
                        () -> {
                          PortableRecord next = records.next();
                          if (next == null) {
                            throw failure;
                          }
                          return next;
                        })))
        .isSameAs(failure);

    assertUsage(ann, 0, 0);
  }

  @Test
  void anImportOfAnIdThatExistsOrComesTwiceStoresNothing() throws Exception {
    List<Resource> existing = insert(storage, null, 5);
    List<PortableRecord> records = many(ann, MANY);

    for (long id : new long[] {existing.get(0).id(), records.get(0).resource().id()}) {
      List<PortableRecord> clashing = new ArrayList<>(records);
      clashing.add(
          new PortableRecord(new Resource(id, new byte[1], new byte[1], 0, ann), LONG_AGO));

      assertThat(catchThrowable(() -> imported(clashing))).isInstanceOf(StorageException.class);
      assertStored(storage, existing);
      assertUsage(ann, 0, 0);
    }
  }

  @Test
  void anExportHoldsAllOfEachRecordOfOneOwnerOrOfEverybody() throws Exception {
    List<PortableRecord> anns = imported(many(ann, MANY));
    List<PortableRecord> others =
        imported(portable(bob, 600, 0, LONG_AGO), portable(null, 0, 9, LONG_AGO));

    assertThat(describe(exported(ann))).isEqualTo(describe(anns));
    assertThat(exported(newOwner())).isEmpty();
    Set<String> ours = new TreeSet<>(describe(anns));
    ours.addAll(describe(others));
    assertThat(describe(exported(null)).stream().filter(ours::contains).toList())
        .isEqualTo(List.copyOf(ours));
  }

  @Test
  void anExportIsOneSnapshotAndLetsOthersWrite() throws Exception {
    List<PortableRecord> before = imported(many(ann, MANY));
    List<Resource> rows = before.stream().map(PortableRecord::resource).toList();
    FutureTask<List<Resource>> writes =
        new FutureTask<>(
            () -> {
              mustApply(storage, Rows.mixed(storage, rows));
              return insert(storage, ann, new int[20]);
            });
    List<PortableRecord> seen = new ArrayList<>();

    owned.export(
        ann,
        record -> {
          if (seen.isEmpty()) {
            new Thread(writes).start();
            assertThat(Waits.until(Waits.PATIENCE, writes::isDone)).as("writes go on").isTrue();
          }
          seen.add(record);
        });

    assertThat(describe(seen)).isEqualTo(describe(before));
    assertStored(storage, writes.get());
  }

  @Test
  void anExportEndsWithItsSinksExceptionAndHoldsNothingAfterwards() throws Exception {
    insert(storage, ann, 1, 2);
    IOException failure = new IOException("the disk is full");
    OwnershipStorage.Sink failing =
        record -> {
          throw failure;
        };

    for (int round = 0; round < 40; round++) {
      assertThat(catchThrowable(() -> owned.export(ann, failing))).isSameAs(failure);
    }

    insert(storage, ann, 3);
    assertThat(exported(ann)).hasSize(3);
  }

  private List<PortableRecord> exported(@Nullable String owner) throws Exception {
    List<PortableRecord> records = new ArrayList<>();
    owned.export(owner, records::add);
    return records;
  }

  private static List<PortableRecord> many(String owner, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> portable(owner, 3, i, LONG_AGO.plusSeconds(i)))
        .toList();
  }

  private static List<RecordInfo> infos(List<PortableRecord> records) {
    return records.stream().map(OwnedRows::info).sorted(comparingLong(RecordInfo::id)).toList();
  }
}
