package io.github.ulda4j.testkit;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.TransformingStorageAdapter;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs the contract on memory behind a decorator, and shows that each rule can fail. */
class ExpiryStorageContractTest extends ExpiryStorageContract {
  private final Breakages<ExpiryStorageContract> breakages =
      new Breakages<>(ExpiryStorageContract.class, ExpiryStorageContractTest::contractFor);

  @Override
  protected StorageAdapter openStorage() {
    return new TransformingStorageAdapter(new InMemoryStorage()) {
      @Override
      protected byte[] encode(byte[] payload) {
        return payload.clone();
      }

      @Override
      protected byte[] decode(byte[] stored) {
        return stored.clone();
      }
    };
  }

  @TestFactory
  List<DynamicTest> eachRuleFailsAnAdapterThatBreaksIt() {
    add(
        "anExpiredRecordIsAbsentFromEveryRead",
        "drops a create's lifetime",
        () -> creating(any -> Lifetime.forever()));
    add(
        "aDurationCountsFromItsWrite",
        "ends it early",
        () -> creating(any -> Lifetime.of(Duration.ofMillis(1))));
    add("aDurationCountsFromItsWrite", "never ends it", () -> creating(any -> Lifetime.forever()));
    add(
        "anUpdateSetsKeepsOrClearsTheLifetime",
        "clears it in every plain update",
        () -> updating(chosen -> chosen == Lifetime.unchanged() ? Lifetime.forever() : chosen));
    add(
        "anUpdateSetsKeepsOrClearsTheLifetime",
        "never clears it",
        () -> updating(chosen -> chosen == Lifetime.forever() ? Lifetime.unchanged() : chosen));
    add(
        "eachUpdateOfABatchHasALifetimeOfItsOwn",
        "ignores it",
        () -> updating(any -> Lifetime.unchanged()));
    add("nothingBringsAnExpiredRecordBack", "acknowledges late writes", AppliesAll::new);
    add(
        "anAdministratorSetsAndClearsLifetimes",
        "miscounts the records",
        () -> withExpiry(real -> answering(ExpiryStorage.class, real, "setLifetime", any -> 3)));
    add(
        "expiredRecordsAreDueUntilTheyAreDeleted",
        "finds none",
        () ->
            withExpiry(
                real ->
                    answering(
                        ExpiryStorage.class,
                        real,
                        "due",
                        any -> new ExpiryStorage.Due(List.of(), null))));
    add(
        "aRecordThatHasNotExpiredIsNotDeletedAsIfItHad",
        "takes it for an ordinary deletion",
        () -> mutating(deletion -> new Mutation.Delete(deletion.id(), deletion.expected())));
    add(
        "aRenewalThatWasAppliedIsNeverLost",
        "keeps the first end",
        () -> updating(any -> Lifetime.unchanged()));
    add(
        "anExpiredRecordIsNotListedExportedOrAssigned",
        "lists no ends",
        () ->
            withOwnership(
                "listByOwner",
                listed ->
                    ((List<?>) listed)
                        .stream().map(row -> ((RecordInfo) row).expiringAt(null)).toList()));
    add(
        "deletingAnExpiredRecordReturnsItsQuota",
        "goes on counting it",
        () ->
            withOwnership(
                "usage",
                usage ->
                    List.of(
                        new OwnerUsage(((OwnerUsage) ((List<?>) usage).get(0)).owner(), 2, 20))));
    add("importsExportsAndAssignmentsKeepTheLifetime", "drops it in an import", ImportsNoEnds::new);
    return breakages.tests();
  }

  private void add(String rule, String fault, Supplier<StorageAdapter> broken) {
    breakages.add(rule, fault, unused -> broken.get());
  }

  private static ExpiryStorageContract contractFor(Supplier<StorageAdapter> adapters) {
    return new ExpiryStorageContract() {
      @Override
      protected StorageAdapter openStorage() {
        return adapters.get();
      }

      @Override
      protected Duration patience() {
        return Duration.ofSeconds(1);
      }
    };
  }

  private static StorageAdapter creating(UnaryOperator<Lifetime> change) {
    return new Memory() {
      @Override
      public long[] create(List<NewResource> batch) throws Exception {
        return super.create(
            batch.stream().map(row -> row.withLifetime(change.apply(row.lifetime()))).toList());
      }
    };
  }

  private static StorageAdapter updating(UnaryOperator<Lifetime> change) {
    return mutating(
        one ->
            one instanceof Mutation.Update update
                ? update.withLifetime(change.apply(update.lifetime()))
                : one);
  }

  private static StorageAdapter mutating(UnaryOperator<Mutation> change) {
    return new Memory() {
      @Override
      public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
        return super.applyGroup(
            batches.stream().map(batch -> batch.stream().map(change).toList()).toList());
      }
    };
  }

  private static StorageAdapter withExpiry(UnaryOperator<ExpiryStorage> change) {
    return new Memory() {
      @Override
      public Optional<ExpiryStorage> expiry() {
        return super.expiry().map(change);
      }
    };
  }

  private static StorageAdapter withOwnership(String method, Function<Object, Object> change) {
    return new Memory() {
      @Override
      public Optional<OwnershipStorage> ownership() {
        return super.ownership()
            .map(real -> answering(OwnershipStorage.class, real, method, change));
      }
    };
  }

  /** Returns a capability that changes the answers of one of its methods. */
  private static <T> T answering(
      Class<T> type, T real, String name, Function<Object, Object> change) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              Object answer = method.invoke(real, arguments);
              return method.getName().equals(name) ? change.apply(answer) : answer;
            }));
  }

  private static class Memory extends ForwardingStorageAdapter {
    Memory() {
      super(new InMemoryStorage());
    }
  }

  private static final class AppliesAll extends Memory {
    @Override
    public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
      boolean[] applied = super.applyGroup(batches);
      Arrays.fill(applied, true);
      return applied;
    }
  }

  private static final class ImportsNoEnds extends Memory {
    @Override
    public Optional<OwnershipStorage> ownership() {
      OwnershipStorage real = super.ownership().orElseThrow();
      return Optional.of(
          (OwnershipStorage)
              Proxy.newProxyInstance(
                  OwnershipStorage.class.getClassLoader(),
                  new Class<?>[] {OwnershipStorage.class},
                  (proxy, method, arguments) ->
                      arguments[0] instanceof OwnershipStorage.Source source
                          ? method.invoke(real, withoutEnds(source))
                          : method.invoke(real, arguments)));
    }

    private static OwnershipStorage.Source withoutEnds(OwnershipStorage.Source source) {
      return () -> {
        PortableRecord row = source.next();
        return row == null ? null : new PortableRecord(row.resource(), row.writtenAt());
      };
    }
  }
}
