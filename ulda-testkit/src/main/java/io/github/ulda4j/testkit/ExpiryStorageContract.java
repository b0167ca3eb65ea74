package io.github.ulda4j.testkit;

import static io.github.ulda4j.Quota.UNLIMITED;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The rules of {@link ExpiryStorage}, as JUnit tests. Extend it and override {@link #openStorage}.
 * The rules about owners are skipped for an adapter that keeps none.
 */
@Timeout(120)
public abstract class ExpiryStorageContract {
  private static final int SIZE = 10;
  private static final Instant FAR = Instant.parse("2999-01-02T03:04:05.678Z");
  private static final Lifetime OVER = Lifetime.until(Instant.EPOCH);
  private static final Lifetime AN_HOUR = Lifetime.of(Duration.ofHours(1));

  private final String ann = "ann-" + UUID.randomUUID();
  private StorageAdapter storage;
  private ExpiryStorage expiry;

  /** For subclasses. */
  protected ExpiryStorageContract() {}

  /** Opens storage for one test, which closes it. No record in it may have a lifetime. */
  protected abstract StorageAdapter openStorage() throws Exception;

  /** Returns how long a test waits for a record to expire. The default is 30 seconds. */
  protected Duration patience() {
    return Waits.PATIENCE;
  }

  @BeforeEach
  final void openAdapter() throws Exception {
    storage = openStorage();
    expiry = storage.expiry().orElseThrow(() -> new AssertionError("expiry() is empty"));
  }

  @AfterEach
  final void closeAdapter() {
    if (storage != null) {
      storage.close();
    }
  }

  @Test
  void anExpiredRecordIsAbsentFromEveryRead() throws Exception {
    long[] ids = {create(OVER), create(AN_HOUR)};

    assertThat(storage.readWitnesses(ids))
        .extracting(row -> row != null)
        .containsExactly(false, true);
    assertThat(Rows.read(storage, ids)).extracting(row -> row != null).containsExactly(false, true);
    assertThat(storage.read(ids, SIZE - 1))
        .isInstanceOfSatisfying(
            ReadResult.Sizes.class,
            sizes -> assertThat(sizes.bytes()).containsExactly(ReadResult.Sizes.ABSENT, SIZE));
    if (storage instanceof PiecewiseStorage piecewise && piecewise.readsInPieces()) {
      ByteArrayOutputStream payload = new ByteArrayOutputStream();
      assertThat(piecewise.readInPieces(ids[0], payload)).isNull();
      assertThat(payload.size()).as("bytes written").isZero();
    }
  }

  @Test
  void aDurationCountsFromItsWrite() throws Exception {
    Duration life = Duration.ofMillis(300);
    long start = System.nanoTime();
    long id = create(Lifetime.of(life));

    await("the record expires", () -> stored(id) == null);

    // The storage's clock may be cut to milliseconds, and may run a little faster than ours.
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(life.minusMillis(20));
  }

  @Test
  void anUpdateSetsKeepsOrClearsTheLifetime() throws Exception {
    long id = create(Lifetime.unchanged());
    assertThat(expiry.due(1).next()).as("the next end, while no record has one").isNull();

    update(id, AN_HOUR);
    update(id, Lifetime.unchanged());
    assertThat(expiry.due(1).next()).isNotNull().isLessThanOrEqualTo(Duration.ofSeconds(3601));

    update(id, Lifetime.forever());
    assertThat(expiry.due(1).next()).as("the next end, once it is cleared").isNull();

    update(id, AN_HOUR);
    update(id, OVER);
    assertThat(stored(id)).isNull();
    assertThat(dueIds()).containsExactly(id);
  }

  @Test
  void eachUpdateOfABatchHasALifetimeOfItsOwn() throws Exception {
    long[] ids = {create(AN_HOUR), create(AN_HOUR), create(AN_HOUR)};

    assertThat(
            storage.apply(
                List.of(
                    next(ids[0], AN_HOUR), next(ids[1], OVER), next(ids[2], Lifetime.unchanged()))))
        .isTrue();

    assertThat(dueIds()).containsExactly(ids[1]);
  }

  @Test
  void nothingBringsAnExpiredRecordBack() throws Exception {
    long id = create(AN_HOUR);
    Mutation renewal = next(id, AN_HOUR);
    Mutation other = next(create(AN_HOUR), AN_HOUR);
    expiry.setLifetime(new long[] {id}, OVER);

    assertThat(storage.apply(List.of(renewal))).as("a late renewal").isFalse();
    assertThat(storage.apply(List.of(other, renewal))).as("a late renewal in a batch").isFalse();
    assertThat(storage.apply(List.of(new Mutation.Delete(id, renewal.expected()))))
        .as("a client's deletion")
        .isFalse();
    assertThat(expiry.setLifetime(new long[] {id}, AN_HOUR))
        .as("records given a lifetime")
        .isZero();
    assertThat(stored(id)).isNull();
  }

  @Test
  void anAdministratorSetsAndClearsLifetimes() throws Exception {
    long[] ids = {create(Lifetime.unchanged()), create(AN_HOUR), ResourceIds.random()};
    Mutation prepared = next(ids[1], Lifetime.unchanged());

    assertThat(expiry.setLifetime(ids, Lifetime.forever())).isEqualTo(2);
    assertThat(expiry.due(1).next()).isNull();
    assertThat(storage.apply(List.of(prepared))).as("a write that was prepared before").isTrue();

    assertThat(expiry.setLifetime(ids, OVER)).isEqualTo(2);
    assertThat(dueIds()).containsExactlyInAnyOrder(ids[0], ids[1]);
  }

  @Test
  void expiredRecordsAreDueUntilTheyAreDeleted() throws Exception {
    List<Long> over = List.of(create(OVER), create(OVER), create(OVER));
    long live = create(AN_HOUR);

    ExpiryStorage.Due some = expiry.due(2);
    assertThat(some.deletions()).hasSize(2).allMatch(Mutation::expectsExpired);
    assertThat(some.next()).isZero();
    assertThat(dueIds()).containsExactlyInAnyOrderElementsOf(over);

    assertThat(storage.apply(List.copyOf(expiry.due(10).deletions()))).isTrue();
    assertThat(dueIds()).isEmpty();
    assertThat(storage.apply(List.copyOf(some.deletions()))).as("a repeated deletion").isFalse();
    assertThat(stored(live)).isNotNull();
  }

  @Test
  void aRecordThatHasNotExpiredIsNotDeletedAsIfItHad() throws Exception {
    for (long id : new long[] {create(AN_HOUR), create(Lifetime.forever())}) {
      Mutation deletion = Mutation.Delete.expired(id, requireNonNull(stored(id)));

      assertThat(storage.apply(List.of(deletion))).isFalse();
      assertThat(stored(id)).isNotNull();
    }
  }

  /** The lifetimes grow from too short to long enough, so some renewals meet their record's end. */
  @Test
  void aRenewalThatWasAppliedIsNeverLost() throws Exception {
    List<Long> renewed = new ArrayList<>();
    long millis = 0;
    while (renewed.size() < 10) {
      millis += 1 + millis / 8;
      assertThat(millis)
          .as("a lifetime within which no renewal applies")
          .isLessThan(patience().toMillis());
      long id = create(Lifetime.of(Duration.ofMillis(millis)));
      StoredWitness current = stored(id);
      if (current != null && renewWhileSweeping(id, current)) {
        renewed.add(id);
      }
    }
    long last = create(Lifetime.of(Duration.ofMillis(millis)));
    await("every first end has passed", () -> stored(last) == null);
    sweep();

    for (long id : renewed) {
      assertThat(stored(id)).as("a renewed record").isNotNull();
    }
    await(
        "the first ends are forgotten",
        () -> requireNonNull(expiry.due(64).next()).compareTo(Duration.ofMinutes(1)) > 0);
  }

  private boolean renewWhileSweeping(long id, StoredWitness current) throws Exception {
    Waits.Task<Boolean> race =
        thread -> {
          if (thread == 0) {
            return storage.apply(List.of(next(id, current, AN_HOUR)));
          }
          sweep();
          return false;
        };
    return Waits.together(2, race).contains(true);
  }

  @Test
  void anExpiredRecordIsNotListedExportedOrAssigned() throws Exception {
    OwnershipStorage owned = owned();
    long over = createOwned(OVER);
    long live = createOwned(Lifetime.until(FAR));

    assertThat(owned.listByOwner(ann, 0, 0, 1)).extracting(RecordInfo::id).containsExactly(live);
    assertThat(owned.listByOwner(ann, 0, 0, 9))
        .extracting(RecordInfo::expiresAt)
        .containsExactly(FAR);
    assertThat(owned.listByLastWrite(Instant.EPOCH, 0, 10_000))
        .extracting(RecordInfo::id)
        .doesNotContain(over);
    assertThat(exported(owned)).extracting(row -> row.resource().id()).containsExactly(live);
    assertThat(owned.assign(new long[] {over}, "other-" + ann)).isEmpty();
  }

  @Test
  void deletingAnExpiredRecordReturnsItsQuota() throws Exception {
    OwnershipStorage owned = owned();
    createOwned(OVER);
    createOwned(AN_HOUR);

    sweep();

    assertThat(owned.usage(List.of(ann))).containsExactly(new OwnerUsage(ann, 1, SIZE));
  }

  @Test
  void importsExportsAndAssignmentsKeepTheLifetime() throws Exception {
    OwnershipStorage owned = owned();
    long[] ids = {ResourceIds.random(), ResourceIds.random()};
    byte[] witness = Rows.fresh(0).witness();
    Queue<PortableRecord> source = new ArrayDeque<>();
    source.add(new PortableRecord(new Resource(ids[0], witness, new byte[1]), null, FAR));
    source.add(new PortableRecord(new Resource(ids[1], witness, new byte[1]), null, Instant.EPOCH));

    owned.importAll(source::poll);
    owned.assign(ids, ann);

    assertThat(exported(owned)).extracting(PortableRecord::expiresAt).containsExactly(FAR);
    assertThat(dueIds()).containsExactly(ids[1]);
  }

  private OwnershipStorage owned() {
    assumeTrue(storage.ownership().isPresent(), "the adapter keeps no owners");
    return storage.ownership().orElseThrow();
  }

  private List<PortableRecord> exported(OwnershipStorage owned) throws Exception {
    List<PortableRecord> rows = new ArrayList<>();
    owned.export(ann, rows::add);
    return rows;
  }

  private long create(Lifetime lifetime) throws Exception {
    return storage.create(List.of(Rows.fresh(SIZE).withLifetime(lifetime)))[0];
  }

  private long createOwned(Lifetime lifetime) throws Exception {
    NewResource row = Rows.fresh(SIZE);
    return storage
        .create(
            List.of(
                new NewResource(row.witness(), row.payload(), ann, UNLIMITED)
                    .withLifetime(lifetime)))[0];
  }

  private Mutation next(long id, Lifetime lifetime) throws Exception {
    StoredWitness current = stored(id);
    assertThat(current).as("a record that has not expired").isNotNull();
    return next(id, requireNonNull(current), lifetime);
  }

  private static Mutation next(long id, StoredWitness current, Lifetime lifetime) {
    return new Mutation.Update(id, current, Rows.fresh(0).witness(), new byte[SIZE])
        .withLifetime(lifetime);
  }

  private void update(long id, Lifetime lifetime) throws Exception {
    assertThat(storage.apply(List.of(next(id, lifetime)))).as("an update").isTrue();
  }

  private @Nullable StoredWitness stored(long id) throws Exception {
    return storage.readWitnesses(new long[] {id}).get(0);
  }

  private List<Long> dueIds() throws Exception {
    return expiry.due(64).deletions().stream().map(Mutation::id).toList();
  }

  private void sweep() throws Exception {
    for (Mutation deletion : expiry.due(64).deletions()) {
      storage.apply(List.of(deletion));
    }
  }

  private void await(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .as("the wait until " + what)
          .isLessThan(patience());
      LockSupport.parkNanos(1_000_000);
    }
  }
}
