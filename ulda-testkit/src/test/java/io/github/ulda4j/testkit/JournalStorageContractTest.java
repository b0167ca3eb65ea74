package io.github.ulda4j.testkit;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestFactory;

class JournalStorageContractTest {
  private final Breakages<JournalStorageContract> broken =
      new Breakages<>(
          JournalStorageContract.class,
          adapters ->
              new JournalStorageContract() {
                @Override
                protected StorageAdapter openStorage() {
                  return adapters.get();
                }
              });

  @Nested
  class InMemoryStoragePasses extends JournalStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return new InMemoryStorage();
    }
  }

  @Nested
  class AForwardingAdapterPasses extends JournalStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return new ForwardingStorageAdapter(new InMemoryStorage()) {};
    }
  }

  @Nested
  class TheUnbrokenAdapterPasses extends JournalStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return new Journaling();
    }
  }

  @TestFactory
  List<DynamicTest> eachRuleFailsAnAdapterThatBreaksIt() {
    breakEntries();
    breakDelivery();
    breakConsumers();
    return broken.tests();
  }

  private void breakEntries() {
    add(
        "eachWriteLeavesItsActionVersionPrincipalSizesAndTime",
        "drops a creator's name",
        () ->
            new Journaling() {
              @Override
              public long[] create(List<NewResource> batch) throws Exception {
                return super.create(
                    batch.stream()
                        .map(row -> new NewResource(row.witness(), row.payload()))
                        .toList());
              }
            });
    add(
        "ownersAndAnAdministratorsWritesAreJournaled",
        "leaves imports out",
        changing(
            entries ->
                entries.stream()
                    .filter(one -> one.action() != JournalEntry.Action.IMPORT)
                    .toList()));
    add(
        "anExpiryIsJournaledAsADeletionThatHasNoPrincipal",
        "journals only what clients did",
        changing(entries -> entries.stream().filter(one -> one.principal() != null).toList()));
    add(
        "aWriteThatIsNotAppliedLeavesNothing",
        "journals the current half of a stale batch",
        () ->
            new Journaling() {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                boolean[] applied = super.applyGroup(batches);
                if (!applied[0]) {
                  super.applyGroup(List.of(batches.get(0).subList(0, 1)));
                }
                return applied;
              }
            });
    add(
        "racingWritersVersionsComeOnceAndInOrder",
        "passes over a version",
        changing(entries -> entries.stream().filter(one -> one.version() != 50).toList()));
  }

  private void breakDelivery() {
    add(
        "aConsumerThatThrowsGetsTheEntriesAgain",
        "moves the position first",
        () ->
            new Journaling() {
              @Override
              public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
                List<JournalEntry> entries = new ArrayList<>();
                Delivery delivery = super.deliver(name, entries::addAll);
                consumer.accept(entries);
                return delivery;
              }
            });
    add(
        "aCommitComesWholeAndABacklogInSeveralCalls",
        "cuts a commit in two",
        () ->
            new Journaling() {
              @Override
              public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
                return super.deliver(
                    name,
                    entries -> {
                      consumer.accept(entries.subList(0, DELIVERY_ENTRIES));
                      consumer.accept(entries.subList(DELIVERY_ENTRIES, entries.size()));
                    });
              }
            });
    add(
        "aDeliveryExcludesOnlyAnotherUnderTheSameName",
        "lets two deliver at once",
        () ->
            new Journaling() {
              @Override
              public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
                Delivery delivery = super.deliver(name, consumer);
                return delivery == Delivery.BUSY ? Delivery.CAUGHT_UP : delivery;
              }
            });
    add(
        "aConsumerThatLagsTooFarIsToldHowManyEntriesWereDropped",
        "keeps quiet about a gap",
        () ->
            new Journaling() {
              @Override
              public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
                return super.deliver(
                    name,
                    new JournalConsumer() {
                      @Override
                      public void accept(List<JournalEntry> entries) throws Exception {
                        consumer.accept(entries);
                      }

                      @Override
                      public void missed(long count) {}
                    });
              }
            });
  }

  private void breakConsumers() {
    add(
        "aConsumerBeginsAtItsRegistrationAndKeepsItsPosition",
        "starts afresh at each registration",
        () ->
            new Journaling() {
              @Override
              public void register(String name, long maxLag) throws Exception {
                remove(name);
                super.register(name, maxLag);
              }
            });
    add(
        "theLagIsWhatAConsumerHasNotHad",
        "gives every consumer the largest lag",
        () ->
            new Journaling() {
              @Override
              public Map<String, Long> lags() throws Exception {
                Map<String, Long> lags = new HashMap<>(super.lags());
                long largest = lags.values().stream().reduce(0L, Math::max);
                lags.replaceAll((name, lag) -> largest);
                return lags;
              }
            });
    add(
        "aRemovedConsumerIsForgotten",
        "removes nobody",
        () ->
            new Journaling() {
              @Override
              public boolean remove(String name) throws Exception {
                return lags().containsKey(name);
              }
            });
    add(
        "aConsumerThatLagsTooFarIsToldHowManyEntriesWereDropped",
        "keeps entries for ever",
        () ->
            new Journaling() {
              @Override
              public void register(String name, long maxLag) throws Exception {
                super.register(name, Long.MAX_VALUE);
              }
            });
    add(
        "oneConsumersLimitDropsNothingThatAnotherIsOwed",
        "gives all consumers the latest limit",
        () ->
            new Journaling() {
              @Override
              public void register(String name, long maxLag) throws Exception {
                super.register(name, maxLag);
                for (String other : lags().keySet()) {
                  super.register(other, maxLag);
                }
              }
            });
  }

  private void add(String rule, String fault, Supplier<StorageAdapter> adapter) {
    broken.add(rule, fault, unshared -> adapter.get());
  }

  private static Supplier<StorageAdapter> changing(UnaryOperator<List<JournalEntry>> change) {
    return () ->
        new Journaling() {
          @Override
          public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
            return super.deliver(name, entries -> consumer.accept(change.apply(entries)));
          }
        };
  }

  /** A sound adapter whose journal can be overridden. */
  private static class Journaling extends ForwardingStorageAdapter implements JournalStorage {
    private final JournalStorage inner = super.journal().orElseThrow();

    Journaling() {
      super(new InMemoryStorage());
    }

    @Override
    public Optional<JournalStorage> journal() {
      return Optional.of(this);
    }

    @Override
    public void register(String name, long maxLag) throws Exception {
      inner.register(name, maxLag);
    }

    @Override
    public boolean remove(String name) throws Exception {
      return inner.remove(name);
    }

    @Override
    public Map<String, Long> lags() throws Exception {
      return inner.lags();
    }

    @Override
    public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
      return inner.deliver(name, consumer);
    }
  }
}
