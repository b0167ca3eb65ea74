package io.github.ulda4j.testkit;

import static io.github.ulda4j.JournalConsumer.DEFAULT_MAX_LAG;
import static io.github.ulda4j.JournalEntry.Action.ASSIGN;
import static io.github.ulda4j.JournalEntry.Action.CREATE;
import static io.github.ulda4j.JournalEntry.Action.DELETE;
import static io.github.ulda4j.JournalEntry.Action.IMPORT;
import static io.github.ulda4j.JournalEntry.Action.UNASSIGN;
import static io.github.ulda4j.JournalEntry.Action.UPDATE;
import static io.github.ulda4j.Quota.UNLIMITED;
import static io.github.ulda4j.testkit.OwnedRows.insert;
import static io.github.ulda4j.testkit.OwnedRows.resize;
import static io.github.ulda4j.testkit.Rows.mustApply;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.Quota;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.JournalStorage.Delivery;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.assertj.core.groups.Tuple;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The rules of {@link JournalStorage}, as JUnit tests. Extend it, and open your adapter. The
 * storage may hold records already, but nobody else may write to it during a test.
 */
@Timeout(120)
public abstract class JournalStorageContract {
  /** A principal's name is the host's text, so it may hold anything. */
  private static final String ODD_NAME = "é🦊 '\"\\,{}\n\0";

  private final String first = "first-" + UUID.randomUUID();
  private final String second = "second-" + UUID.randomUUID();
  private StorageAdapter storage;
  private JournalStorage journal;

  /** For a subclass. */
  protected JournalStorageContract() {}

  /** Returns an adapter that has a journal. Each test opens one, and closes it. */
  protected abstract StorageAdapter openStorage() throws Exception;

  @BeforeEach
  final void openAdapter() throws Exception {
    storage = openStorage();
    journal = storage.journal().orElseThrow(() -> new AssertionError("journal() is empty"));
    journal.register(first, DEFAULT_MAX_LAG);
  }

  @AfterEach
  final void closeAdapter() throws Exception {
    if (storage != null) {
      try (StorageAdapter closing = storage) {
        if (closing.journal().isPresent()) {
          journal.remove(first);
          journal.remove(second);
        }
      }
    }
  }

  @Test
  void eachWriteLeavesItsActionVersionPrincipalSizesAndTime() throws Exception {
    long id = storage.create(List.of(fresh(null, 5, "ann")))[0];
    mustApply(storage, List.of(update(id, 9, ODD_NAME)));
    mustApply(storage, List.of(update(id, 0, null)));
    mustApply(storage, List.of(update(id, 2, "")));
    mustApply(storage, List.of(deletion(id, "bob")));

    List<JournalEntry> entries = drain(first);
    assertThat(describe(entries))
        .containsExactly(
            tuple(CREATE, id, 0L, null, "ann", 5L, 0L),
            tuple(UPDATE, id, 1L, null, ODD_NAME, 9L, 5L),
            tuple(UPDATE, id, 2L, null, null, 0L, 9L),
            tuple(UPDATE, id, 3L, null, "", 2L, 0L),
            tuple(DELETE, id, 4L, null, "bob", 0L, 2L));
    assertThat(entries)
        .allSatisfy(
            entry ->
                assertThat(Duration.between(entry.time(), Instant.now()).abs())
                    .isLessThan(Duration.ofHours(1)));
  }

  @Test
  void ownersAndAnAdministratorsWritesAreJournaled() throws Exception {
    assumeTrue(storage.ownership().isPresent(), "the adapter keeps no owners");
    String ann = OwnedRows.newOwner();
    String bob = OwnedRows.newOwner();
    long id = storage.create(List.of(fresh(ann, 5, ann)))[0];
    mustApply(storage, List.of(update(id, 6, null)));
    Administration.of(storage).assign(bob, id);
    Administration.of(storage).erase(bob);
    PortableRecord old = OwnedRows.portable(ann, 3, 7, Instant.EPOCH);
    storage.ownership().orElseThrow().importAll(OwnedRows.source(List.of(old)));

    assertThat(describe(drain(first)))
        .containsExactly(
            tuple(CREATE, id, 0L, ann, ann, 5L, 0L),
            tuple(UPDATE, id, 1L, ann, null, 6L, 5L),
            tuple(UNASSIGN, id, 1L, ann, null, 0L, 6L),
            tuple(ASSIGN, id, 1L, bob, null, 6L, 0L),
            tuple(DELETE, id, 2L, bob, null, 0L, 6L),
            tuple(IMPORT, old.resource().id(), 7L, ann, null, 3L, 0L));
  }

  @Test
  void anExpiryIsJournaledAsADeletionThatHasNoPrincipal() throws Exception {
    assumeTrue(storage.expiry().isPresent(), "the adapter has no expiry");
    long id = storage.create(List.of(fresh(null, 5, "ann")))[0];
    drain(first);

    Administration.of(storage).setLifetime(Lifetime.until(Instant.EPOCH.plusSeconds(1)), id);
    Administration.of(storage).deleteExpired();

    assertThat(describe(drain(first).stream().filter(entry -> entry.id() == id).toList()))
        .containsExactly(tuple(DELETE, id, 1L, null, null, 0L, 5L));
  }

  @Test
  void aWriteThatIsNotAppliedLeavesNothing() throws Exception {
    List<Resource> rows = insert(storage, null, 1, 1);
    Mutation stale = resize(storage, rows.get(0), 2, UNLIMITED);
    mustApply(storage, List.of(stale));
    drain(first);

    assertThat(storage.apply(List.of(resize(storage, rows.get(1), 2, UNLIMITED), stale))).isFalse();
    if (storage.ownership().isPresent()) {
      String owner = OwnedRows.newOwner();
      NewResource tooLarge = OwnedRows.fresh(owner, 2, new Quota(1, 1));
      OwnedRows.assertOverQuota(() -> storage.create(List.of(tooLarge)), owner);
    }

    assertThat(drain(first)).isEmpty();
  }

  @Test
  void aConsumerBeginsAtItsRegistrationAndKeepsItsPosition() throws Exception {
    long before = create(1)[0];
    journal.register(second, DEFAULT_MAX_LAG);
    long after = create(1)[0];
    journal.register(first, DEFAULT_MAX_LAG);

    assertThat(drain(first)).extracting(JournalEntry::id).containsExactly(before, after);
    assertThat(drain(second)).extracting(JournalEntry::id).containsExactly(after);
    assertThat(journal.deliver(first, JournalStorageContract::refuse)).isEqualTo(Delivery.NOTHING);
  }

  @Test
  void aConsumerThatThrowsGetsTheEntriesAgain() throws Exception {
    long id = create(1)[0];
    IOException failure = new IOException("the consumer's own");

    Throwable thrown =
        catchThrowable(
            () ->
                journal.deliver(
                    first,
                    entries -> {
                      throw failure;
                    }));

    assertThat(thrown).isSameAs(failure);
    assertThat(drain(first)).extracting(JournalEntry::id).containsExactly(id);
  }

  @Test
  void aCommitComesWholeAndABacklogInSeveralCalls() throws Exception {
    int size = JournalStorage.DELIVERY_ENTRIES + 1;
    create(size);
    create(size);
    List<Integer> calls = new ArrayList<>();

    List<Delivery> results =
        List.of(
            journal.deliver(first, entries -> calls.add(entries.size())),
            journal.deliver(first, entries -> calls.add(entries.size())));

    assertThat(calls).containsExactly(size, size);
    assertThat(results).containsExactly(Delivery.MORE, Delivery.CAUGHT_UP);
  }

  @Test
  void racingWritersVersionsComeOnceAndInOrder() throws Exception {
    long id = create(1)[0];
    int writers = 4;
    int each = 25;
    AtomicInteger writing = new AtomicInteger(writers);
    List<JournalEntry> entries = new ArrayList<>();

    Waits.together(
        writers + 1,
        thread -> {
          while (thread == 0 && writing.get() > 0 && !Thread.interrupted()) {
            journal.deliver(first, entries::addAll);
          }
          if (thread > 0) {
            for (int won = 0; won < each; ) {
              won += storage.apply(List.of(update(id, 1, null))) ? 1 : 0;
            }
            writing.decrementAndGet();
          }
          return true;
        });
    entries.addAll(drain(first));

    assertThat(entries)
        .extracting(JournalEntry::version)
        .isEqualTo(LongStream.rangeClosed(0, (long) writers * each).boxed().toList());
  }

  @Test
  void aDeliveryExcludesOnlyAnotherUnderTheSameName() throws Exception {
    journal.register(second, DEFAULT_MAX_LAG);
    create(1);
    FutureTask<List<Object>> meanwhile =
        new FutureTask<>(
            () -> {
              create(1);
              return List.of(journal.deliver(first, entries -> {}), drain(second).size());
            });

    journal.deliver(
        first,
        entries -> {
          new Thread(meanwhile).start();
          Waits.until(Waits.PATIENCE, meanwhile::isDone);
        });

    assertThat(meanwhile.get(0, SECONDS)).containsExactly(Delivery.BUSY, 2);
  }

  @Test
  void theLagIsWhatAConsumerHasNotHad() throws Exception {
    create(3);
    journal.register(second, DEFAULT_MAX_LAG);
    create(2);
    assertThat(journal.lags()).containsEntry(first, 5L).containsEntry(second, 2L);

    drain(first);

    assertThat(journal.lags()).containsEntry(first, 0L).containsEntry(second, 2L);
  }

  @Test
  void aRemovedConsumerIsForgotten() throws Exception {
    create(1);

    assertThat(journal.remove(first)).isTrue();

    assertThat(journal.remove(first)).isFalse();
    assertThat(journal.lags()).doesNotContainKey(first);
    assertThat(journal.deliver(first, JournalStorageContract::refuse))
        .isEqualTo(Delivery.UNREGISTERED);
    journal.register(first, DEFAULT_MAX_LAG);
    long id = create(1)[0];
    assertThat(drain(first)).extracting(JournalEntry::id).containsExactly(id);
  }

  @Test
  void aConsumerThatLagsTooFarIsToldHowManyEntriesWereDropped() throws Exception {
    journal.register(first, 10);
    for (int i = 0; i < 5; i++) {
      create(10);
    }
    List<Object> heard = new ArrayList<>();

    assertThat(catchThrowable(() -> drain(first))).isInstanceOf(JournalConsumer.GapException.class);
    Administration.of(storage)
        .journal()
        .deliver(
            first,
            new JournalConsumer() {
              @Override
              public void accept(List<JournalEntry> entries) {
                heard.add(entries.size() + " entries");
              }

              @Override
              public void missed(long count) {
                heard.add(count + " missed");
              }
            });

    assertThat(heard).containsExactly("40 missed", "10 entries");
  }

  @Test
  void oneConsumersLimitDropsNothingThatAnotherIsOwed() throws Exception {
    journal.register(second, 1);
    for (int i = 0; i < 5; i++) {
      create(10);
    }

    assertThat(catchThrowable(() -> assertThat(drain(first)).hasSize(50))).isNull();
  }

  private long[] create(int count) throws Exception {
    return Rows.ids(insert(storage, null, new int[count]));
  }

  private static NewResource fresh(@Nullable String owner, int size, String principal) {
    return new NewResource(
        Rows.bytes(163), Rows.bytes(size), owner, UNLIMITED, Lifetime.unchanged(), principal);
  }

  private Mutation update(long id, int size, @Nullable String principal) throws Exception {
    return new Mutation.Update(
        id,
        stored(id),
        Rows.bytes(167),
        Rows.bytes(size),
        UNLIMITED,
        null,
        Lifetime.unchanged(),
        principal);
  }

  private Mutation deletion(long id, String principal) throws Exception {
    return new Mutation.Delete(id, stored(id), Mutation.Delete.Kind.ORDINARY, null, principal);
  }

  private StoredWitness stored(long id) throws Exception {
    return Rows.witnesses(storage, id).get(0);
  }

  private List<JournalEntry> drain(String name) throws Exception {
    List<JournalEntry> entries = new ArrayList<>();
    Administration.of(storage).journal().deliver(name, entries::addAll);
    return entries;
  }

  private static void refuse(List<JournalEntry> entries) {
    throw new AssertionError("the consumer was called with " + entries);
  }

  private static List<Tuple> describe(List<JournalEntry> entries) {
    return entries.stream()
        .map(
            one ->
                tuple(
                    one.action(),
                    one.id(),
                    one.version(),
                    one.owner(),
                    one.principal(),
                    one.size(),
                    one.previousSize()))
        .toList();
  }
}
