package io.github.ulda4j.testkit;

import static io.github.ulda4j.testkit.Rows.SMALL;
import static io.github.ulda4j.testkit.Rows.assertApplied;
import static io.github.ulda4j.testkit.Rows.assertSame;
import static io.github.ulda4j.testkit.Rows.assertStored;
import static io.github.ulda4j.testkit.Rows.bytes;
import static io.github.ulda4j.testkit.Rows.fresh;
import static io.github.ulda4j.testkit.Rows.ids;
import static io.github.ulda4j.testkit.Rows.insert;
import static io.github.ulda4j.testkit.Rows.mixed;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static io.github.ulda4j.testkit.Rows.stale;
import static io.github.ulda4j.testkit.Rows.updates;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The rules of {@link StorageAdapter}, as JUnit tests that a plugin inherits.
 *
 * <pre>{@code
 * class MyStorageTest extends StorageAdapterContract {
 *   @TempDir Path directory;
 *
 *   @Override
 *   protected StorageAdapter openStorage() throws Exception {
 *     return MyStorage.open(directory);
 *   }
 * }
 * }</pre>
 *
 * <p>It cannot see whether writes survive a crash, or whether a read over its bound loaded the
 * payloads before it returned their sizes: test those for your own storage.
 */
@Timeout(120)
public abstract class StorageAdapterContract extends PiecewiseReadsContract {
  private static final int THREADS = 6;
  private static final int MOST_TESTED_EXACTLY = 128 << 20;
  private static final int TESTED_WITHOUT_A_LIMIT = 32 << 20;

  private StorageAdapter storage;

  /** Creates the tests. */
  protected StorageAdapterContract() {}

  /**
   * Opens the adapter under test. It need not be empty, and needs room for 64 MiB, or for twice its
   * {@link StorageAdapter#maxRecordBytes()} if that is from 32 to 128 MiB. The contract closes each
   * adapter before it opens the next.
   *
   * @return a new adapter
   * @throws Exception if it cannot be opened
   */
  protected abstract StorageAdapter openStorage() throws Exception;

  @BeforeEach
  final void openAdapter() throws Exception {
    storage = openStorage();
  }

  @Override
  final StorageAdapter adapter() {
    return storage;
  }

  @AfterEach
  final void closeAdapter() {
    if (storage != null) {
      storage.close();
    }
  }

  @Test
  void witnessesAndPayloadsMayHoldAnyBytes() throws Exception {
    byte[] everyByte = new byte[256];
    IntStream.range(0, 256).forEach(i -> everyByte[i] = (byte) i);
    List<NewResource> batch =
        List.of(
            new NewResource(new byte[1], everyByte),
            new NewResource(Arrays.copyOfRange(everyByte, 89, 256), new byte[3]));

    assertStored(storage, insert(storage, batch));
  }

  @Test
  void createReturnsIdsInTheOrderOfItsBatch() throws Exception {
    for (Resource row : insert(storage, 64)) {
      assertStored(storage, List.of(row));
    }
  }

  @Test
  void idsArePositiveAndDistinctEvenForEqualRecords() throws Exception {
    NewResource same = fresh(SMALL);
    long[] ids = storage.create(IntStream.range(0, 64).mapToObj(i -> same).toList());

    assertThat(ids).hasSize(64).doesNotHaveDuplicates();
    assertThat(Arrays.stream(ids).min().orElseThrow()).as("lowest ID").isPositive();
  }

  @Test
  void idsAreSpreadAtRandomOverAll63Bits() throws Exception {
    long[] ids = ids(insert(storage, 1024));

    for (int bit = 0; bit < 63; bit++) {
      long mask = 1L << bit;
      // Eight standard deviations: a fair source fails less than once in 10^13 runs.
      assertThat(Arrays.stream(ids).filter(id -> (id & mask) != 0).count())
          .as("IDs out of 1024 that have bit %d; take them from ResourceIds.random()", bit)
          .isBetween(384L, 640L);
    }
    assertThat(IntStream.range(1, ids.length).mapToLong(i -> ids[i] - ids[i - 1]))
        .as("steps from one ID to the next")
        .doesNotHaveDuplicates();
  }

  @Test
  void idsDoNotStartOverWithANewAdapter() throws Exception {
    List<Resource> first = insert(storage, 8);
    delete(first);
    storage.close();
    storage = openStorage();

    assertThat(ids(insert(storage, 8))).doesNotContain(ids(first));
  }

  @Test
  void readAnswersInTheOrderAskedWithNullForAnAbsentRecord() throws Exception {
    List<Resource> rows = insert(storage, 32);
    long[] ids = withAbsent(rows);

    assertSame(Rows.read(storage, ids), Arrays.stream(ids).mapToObj(id -> find(rows, id)).toList());
  }

  @Test
  void readWitnessesAnswersInTheOrderAskedWithNullForAnAbsentRecord() throws Exception {
    List<Resource> rows = insert(storage, 32);
    long[] ids = withAbsent(rows);

    List<StoredWitness> witnesses = storage.readWitnesses(ids);

    assertThat(witnesses).hasSize(ids.length);
    for (int i = 0; i < ids.length; i++) {
      Resource row = find(rows, ids[i]);
      assertThat(witnesses.get(i) == null ? null : witnesses.get(i).witness())
          .as("witness %d", i)
          .isEqualTo(row == null ? null : row.witness());
    }
  }

  @Test
  void payloadsThatExactlyFillTheBoundAreReturned() throws Exception {
    List<Resource> rows = insert(storage, List.of(fresh(600), fresh(0), fresh(400)));

    assertThat(storage.read(ids(rows), 1000))
        .isInstanceOfSatisfying(ReadResult.Rows.class, read -> assertSame(read.resources(), rows));
    assertThat(storage.read(new long[] {rows.get(1).id(), ResourceIds.random()}, 0))
        .as("an empty and an absent record, within 0 bytes")
        .isInstanceOf(ReadResult.Rows.class);
  }

  @Test
  void payloadsOneBytePastTheBoundGiveTheirSizes() throws Exception {
    long[] ids = ids(insert(storage, List.of(fresh(600), fresh(0), fresh(400))));

    assertThat(storage.read(new long[] {ids[2], ResourceIds.random(), ids[0], ids[1]}, 999))
        .isInstanceOfSatisfying(
            ReadResult.Sizes.class,
            sizes ->
                assertThat(sizes.bytes()).containsExactly(400, ReadResult.Sizes.ABSENT, 600, 0));
  }

  @Test
  void anEmptyPayloadIsAPayload() throws Exception {
    List<Resource> rows = insert(storage, List.of(fresh(0), fresh(SMALL)));
    assertStored(storage, rows);

    applyAndCheck(updates(storage, rows, 0));
  }

  @Test
  void aPayloadMayBeAsLargeAsTheAdapterStates() throws Exception {
    int length = largestPayload();
    assertThatCode(
            () -> {
              List<Resource> rows = insert(storage, List.of(fresh(length)));
              assertStored(storage, rows);
              Mutation.Update update = costly(updates(storage, rows, 0).get(0), length);
              applyAndCheck(List.of(update));
              delete(rows);
            })
        .as("a payload of %d bytes; state a lower limit with maxRecordBytes()", length)
        .doesNotThrowAnyException();
  }

  /** The server bounds each record by maxRecordBytes(), but not their sum. */
  @Test
  void aCallOfMoreThanTheLargestRecordIsWrittenWholeOrRefusedAsFull() throws Exception {
    int length = Math.min(largestPayload(), 4_000_000);
    List<Resource> rows = insert(storage, largestPayload() / length + 2);
    List<Mutation.Update> batch =
        updates(storage, rows, 0).stream().map(update -> costly(update, length)).toList();

    if (fits(() -> applyAsOneCall(batch))) {
      assertApplied(storage, batch);
    } else {
      assertStored(storage, rows);
    }
    delete(rows);

    List<NewResource> creations =
        batch.stream().map(update -> new NewResource(update.witness(), update.payload())).toList();
    List<Resource> created = new ArrayList<>();
    if (fits(() -> created.addAll(insert(storage, creations)))) {
      assertStored(storage, created);
      delete(created);
    }
  }

  @Test
  void aBatchMayHaveTenThousandRecords() throws Exception {
    List<Resource> rows = insert(storage, 10_000);
    assertStored(storage, rows);

    applyAndCheck(mixed(storage, rows));
  }

  @Test
  void everyThreadSeesAWriteThatHasReturned() throws Exception {
    List<Resource> rows = insert(storage, 1);
    for (int round = 0; round < 10; round++) {
      List<Mutation.Update> batch = updates(storage, rows, SMALL);
      mustApply(storage, batch);
      Waits.together(
          THREADS,
          thread -> {
            assertApplied(storage, batch);
            return assertThat(Rows.witnesses(storage, ids(rows)).get(0).witness())
                .isEqualTo(batch.get(0).witness());
          });
    }
  }

  @Test
  void aDeletedRecordIsGoneAndItsNeighboursStay() throws Exception {
    List<Resource> rows = insert(storage, 3);

    applyAndCheck(List.of(Rows.deletion(updates(storage, rows, 0).get(0))));

    assertThat(storage.readWitnesses(ids(rows)).get(0)).as("the deleted witness").isNull();
    assertStored(storage, rows.subList(1, 3));
  }

  @Test
  void anUpdateThatExpectsAnotherWitnessIsRefused() throws Exception {
    List<Resource> rows = insert(storage, 1);

    assertRefused(List.of(stale(updates(storage, rows, SMALL).get(0))), rows);
  }

  @Test
  void aDeletionThatExpectsAnotherWitnessIsRefused() throws Exception {
    List<Resource> rows = insert(storage, 1);

    assertRefused(List.of(stale(Rows.deletion(updates(storage, rows, 0).get(0)))), rows);
  }

  @Test
  void aWriteToADeletedRecordIsRefused() throws Exception {
    Mutation update = updates(storage, insert(storage, 1), SMALL).get(0);
    List<Mutation> deletion = List.of(Rows.deletion(update));
    mustApply(storage, deletion);

    assertThat(storage.apply(deletion)).as("a second deletion was applied").isFalse();
    assertThat(storage.apply(List.of(update))).as("an update was applied").isFalse();
    assertApplied(storage, deletion);
  }

  @Test
  void oneStaleMutationAnywhereRefusesItsWholeBatch() throws Exception {
    List<Resource> rows = insert(storage, 200);
    for (int position : new int[] {0, 1, 100, 198, 199}) {
      List<Mutation> batch = mixed(storage, rows);
      batch.set(position, stale(batch.get(position)));

      assertRefused(batch, rows);
    }
  }

  @Test
  void theCallersIdsAreLeftAsTheyWere() throws Exception {
    long[] ids = ids(insert(storage, 32));
    long[] passed = ids.clone();

    storage.read(passed, Rows.NO_BOUND);
    storage.readWitnesses(passed);

    assertThat(passed).isEqualTo(ids);
  }

  @Test
  void ofRacingWritesExactlyOneWins() throws Exception {
    List<Resource> rows = insert(storage, 1);
    for (int round = 0; round < 20; round++) {
      StoredWitness stored = Rows.witnesses(storage, ids(rows)).get(0);
      List<Mutation> winners = new ArrayList<>();
      Waits.together(
              THREADS,
              thread -> {
                List<Mutation> batch = List.of(Rows.update(rows.get(0).id(), stored, SMALL));
                return storage.apply(batch) ? batch : List.<Mutation>of();
              })
          .forEach(winners::addAll);

      assertThat(winners).as("writes applied to one witness").hasSize(1);
      assertApplied(storage, winners);
    }
  }

  @Test
  void concurrentCallsOnDifferentRecordsDoNotDisturbEachOther() throws Exception {
    assertThat(storage.maxConcurrency()).isPositive();
    Waits.together(
        THREADS,
        thread -> {
          for (int round = 0; round < 10; round++) {
            List<Resource> rows = insert(storage, 4);
            assertStored(storage, rows);
            applyAndCheck(mixed(storage, rows));
          }
          return thread;
        });
  }

  @Test
  void aReadNeverSeesPartOfABatch() throws Exception {
    List<Resource> rows = insert(storage, 16);
    writeAlike(rows);
    AtomicBoolean writing = new AtomicBoolean(true);
    AtomicInteger reads = new AtomicInteger();
    Waits.together(
        2,
        thread -> {
          if (thread == 0) {
            // Only reads made during the writing count. A reader that fails interrupts this.
            int enough = reads.get() + 40;
            for (int round = 0;
                (round < 40 || reads.get() < enough) && !Thread.interrupted();
                round++) {
              writeAlike(rows);
            }
            writing.set(false);
          }
          while (writing.get() && !Thread.interrupted()) {
            assertAlike(rows);
            reads.incrementAndGet();
          }
          return thread;
        });
  }

  @Test
  void eachBatchOfAGroupHasItsOwnOutcome() throws Exception {
    assumeTrue(storage instanceof GroupCommitStorage, "the adapter has no group commit");
    boolean[] valid = {true, false, true, true, false, false};
    List<List<Resource>> rows = new ArrayList<>();
    List<List<Mutation>> group = new ArrayList<>();
    for (int i = 0; i < valid.length; i++) {
      rows.add(insert(storage, i + 1));
      List<Mutation> batch = mixed(storage, rows.get(i));
      if (!valid[i]) {
        batch.set(i / 2, stale(batch.get(i / 2)));
      }
      group.add(List.copyOf(batch));
    }

    assertThat(((GroupCommitStorage) storage).applyGroup(List.copyOf(group))).isEqualTo(valid);

    for (int i = 0; i < valid.length; i++) {
      if (valid[i]) {
        assertApplied(storage, group.get(i));
      } else {
        assertStored(storage, rows.get(i));
      }
    }
  }

  private int largestPayload() {
    long stated = storage.maxRecordBytes();
    return stated <= MOST_TESTED_EXACTLY ? (int) stated : TESTED_WITHOUT_A_LIMIT;
  }

  /** Gives the update a payload of zeros, which a driver that escapes bytes sends as two each. */
  private static Mutation.Update costly(Mutation.Update update, int length) {
    return new Mutation.Update(update.id(), update.expected(), update.witness(), new byte[length]);
  }

  private void applyAsOneCall(List<Mutation.Update> batch) throws Exception {
    if (storage instanceof GroupCommitStorage grouping) {
      assertThat(grouping.applyGroup(batch.stream().map(List::<Mutation>of).toList()))
          .containsOnly(true);
    } else {
      mustApply(storage, batch);
    }
  }

  private static boolean fits(ThrowingCallable write) {
    Throwable failure = catchThrowable(write);
    boolean full =
        failure instanceof StorageException explained
            && explained.kind() == StorageException.Kind.FULL;
    if (failure != null && !full) {
      throw new AssertionError(
          "a call that is too large must be split, or throw StorageException.full", failure);
    }
    return failure == null;
  }

  private void delete(List<Resource> rows) throws Exception {
    mustApply(storage, updates(storage, rows, 0).stream().map(Rows::deletion).toList());
  }

  private void applyAndCheck(List<? extends Mutation> batch) throws Exception {
    mustApply(storage, batch);
    assertApplied(storage, batch);
  }

  private void assertRefused(List<Mutation> batch, List<Resource> untouched) throws Exception {
    assertThat(storage.apply(List.copyOf(batch))).as("a stale batch was applied").isFalse();
    assertStored(storage, untouched);
  }

  private void writeAlike(List<Resource> rows) throws Exception {
    byte[] mark = bytes(SMALL);
    mustApply(
        storage,
        updates(storage, rows, 0).stream()
            .map(update -> new Mutation.Update(update.id(), update.expected(), mark, mark))
            .toList());
  }

  private void assertAlike(List<Resource> rows) throws Exception {
    assertThat(
            Rows.read(storage, ids(rows)).stream()
                .flatMap(row -> List.of(row.witness(), row.payload()).stream())
                .map(Rows::describe)
                .distinct())
        .as("versions in one read of records that are always written together")
        .hasSize(1);
    assertThat(
            Rows.witnesses(storage, ids(rows)).stream()
                .map(stored -> Rows.describe(stored.witness()))
                .distinct())
        .as("versions in one readWitnesses of records that are always written together")
        .hasSize(1);
  }

  /** Returns the IDs in neither their numeric order nor that of creation, among absent ones. */
  private static long[] withAbsent(List<Resource> rows) {
    List<Long> ids = new ArrayList<>(List.of(1L, Long.MAX_VALUE, ResourceIds.random()));
    rows.forEach(row -> ids.add(row.id()));
    Collections.shuffle(ids);
    return ids.stream().mapToLong(Long::longValue).toArray();
  }

  private static @Nullable Resource find(List<Resource> rows, long id) {
    return rows.stream().filter(row -> row.id() == id).findAny().orElse(null);
  }
}
