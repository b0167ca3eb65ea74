package io.github.ulda4j.testkit;

import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.storage.UsageChanges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestFactory;

class OwnershipStorageContractTest {
  private final Breakages<OwnershipStorageContract> broken =
      new Breakages<>(
          OwnershipStorageContract.class,
          adapters ->
              new OwnershipStorageContract() {
                @Override
                protected StorageAdapter openStorage() {
                  return adapters.get();
                }
              });

  @Nested
  class InMemoryStoragePasses extends OwnershipStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return new InMemoryStorage();
    }
  }

  @Nested
  class AForwardingAdapterPasses extends OwnershipStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return new ForwardingStorageAdapter(new InMemoryStorage()) {};
    }
  }

  @Nested
  class TheUnbrokenAdapterPasses extends OwnershipStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return new OwningStorage(new SharedStorage.Store());
    }
  }

  @TestFactory
  List<DynamicTest> eachRuleFailsAnAdapterThatBreaksIt() {
    breakRecords();
    breakUsage();
    breakQuotas();
    breakListings();
    breakAssignment();
    breakImport();
    breakExport();
    return broken.tests();
  }

  private void breakRecords() {
    broken.add(
        "readsTellEachRecordsOwnerAndSize",
        "drops owners",
        creating(row -> new NewResource(row.witness(), row.payload())));
    broken.add(
        "namesAreKeptAndComparedExactly",
        "ignores trailing spaces",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<RecordInfo> listByOwner(
                  String owner, long afterRank, long afterId, int limit) throws Exception {
                return inner.listByOwner(owner.strip(), afterRank, afterId, limit);
              }
            });
    broken.add(
        "aWriteKeepsTheOwnerAndCountsTheVersionAndSetsTheTime",
        "keeps no times",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<RecordInfo> listByOwner(
                  String owner, long afterRank, long afterId, int limit) throws Exception {
                return inner.listByOwner(owner, afterRank, afterId, limit).stream()
                    .map(
                        info ->
                            new RecordInfo(
                                info.id(), owner, info.size(), info.version(), Instant.EPOCH))
                    .toList();
              }
            });
    broken.add(
        "aMutationThatExpectsAnEarlierOwnerIsStale",
        "compares witnesses only",
        updating(OwnershipStorageContractTest::withoutMetadata));
    broken.add(
        "aMutationThatExpectsAnEarlierSizeIsStale",
        "compares witnesses only",
        updating(OwnershipStorageContractTest::withoutMetadata));
  }

  private void breakUsage() {
    broken.add("usageFollowsCreatesUpdatesAndDeletions", "counts only creates", CountsCreates::new);
    broken.add(
        "usageFollowsAMutationThatExpectsNoMetadata", "counts only creates", CountsCreates::new);
    broken.add(
        "usageStaysTheSumWhileWritesRaceWithAssignments",
        "counts only creates",
        CountsCreates::new);
    broken.add(
        "usageAnswersInTheOrderAskedWithZerosForAStranger",
        "sorts them",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<OwnerUsage> usage(List<String> owners) throws Exception {
                return inner.usage(owners.stream().sorted().toList());
              }
            });
  }

  private void breakQuotas() {
    broken.add(
        "aCreateMayFillAQuotaButNotPassIt",
        "limits only bytes",
        creating(row -> limited(row, new Quota(Long.MAX_VALUE, row.quota().bytes()))));
    broken.add(
        "anUpdateMayFillAQuotaButNotPassIt",
        "limits only creates",
        updating(
            update ->
                new Mutation.Update(
                    update.id(), update.expected(), update.witness(), update.payload())));
    broken.add(
        "aCallPastAQuotaWritesNothingAndNamesEachOwnerWhoIsOver",
        "creates one by one",
        shared ->
            new OwningStorage(shared) {
              @Override
              public long[] create(List<NewResource> batch) throws Exception {
                long[] ids = new long[batch.size()];
                for (int i = 0; i < ids.length; i++) {
                  ids[i] = super.create(List.of(batch.get(i)))[0];
                }
                return ids;
              }
            });
    broken.add(
        "whatDoesNotGrowUsageWorksPastAQuota",
        "judges each mutation alone",
        shared ->
            new OwningStorage(shared) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                for (Mutation mutation : batches.get(0)) {
                  super.applyGroup(List.of(List.of(mutation)));
                }
                return new boolean[] {true};
              }
            });
    broken.add(
        "aGroupCountsOnlyItsAppliedBatchesAndCannotPassAQuota",
        "commits each batch alone",
        shared ->
            new OwningStorage(shared) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                boolean[] applied = new boolean[batches.size()];
                for (int i = 0; i < applied.length; i++) {
                  applied[i] = super.applyGroup(List.of(batches.get(i)))[0];
                }
                return applied;
              }
            });
    broken.add(
        "racingWritesFillAQuotaExactly",
        "checks before its commit",
        shared ->
            new OwningStorage(shared) {
              private final CountDownLatch checked = new CountDownLatch(3);

              @Override
              public long[] create(List<NewResource> batch) throws Exception {
                if (!batch.get(0).quota().equals(Quota.UNLIMITED)) {
                  OwnerUsage before = usage(List.of(batch.get(0).owner())).get(0);
                  new UsageChanges().addCreate(batch).requireWithinQuotas(owner -> before);
                  checked.countDown();
                  checked.await();
                }
                return super.create(
                    batch.stream().map(row -> limited(row, Quota.UNLIMITED)).toList());
              }
            });
  }

  private void breakListings() {
    broken.add(
        "usageIsListedInPagesWithoutOwnersWhoHaveNothing",
        "always starts over",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<OwnerUsage> listUsage(String after, int limit) throws Exception {
                return inner.listUsage(null, limit);
              }
            });
    broken.add(
        "anOwnersRecordsAreListedInPagesByRankAndThenById",
        "repeats the last of a page",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<RecordInfo> listByOwner(
                  String owner, long afterRank, long afterId, int limit) throws Exception {
                return inner.listByOwner(owner, afterRank, afterId - 1, limit);
              }
            });
    broken.add(
        "recordsWithoutAnOwnerAreListedApart",
        "finds none",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<RecordInfo> listByOwner(
                  String owner, long afterRank, long afterId, int limit) throws Exception {
                return inner.listByOwner(String.valueOf(owner), afterRank, afterId, limit);
              }
            });
    broken.add(
        "ownedRecordsAreListedByLastWriteAndThenById",
        "pages by time alone",
        shared ->
            new OwningStorage(shared) {
              @Override
              public List<RecordInfo> listByLastWrite(Instant time, long afterId, int limit)
                  throws Exception {
                return inner.listByLastWrite(time, 0, limit);
              }
            });
  }

  private void breakAssignment() {
    broken.add(
        "anAssignmentMovesRecordsAndTheirUsage",
        "returns absent IDs too",
        shared ->
            new OwningStorage(shared) {
              @Override
              public long[] assign(long[] ids, String owner) throws Exception {
                inner.assign(ids, owner);
                return ids;
              }
            });
    broken.add(
        "anAssignmentLeavesTheOwnersOwnRecordsAlone",
        "assigns them anew",
        shared ->
            new OwningStorage(shared) {
              @Override
              public long[] assign(long[] ids, String owner) throws Exception {
                inner.assign(ids, "nobody");
                inner.assign(ids, owner);
                return new long[0];
              }
            });
    broken.add(
        "nobodySeesPartOfAnAssignment",
        "commits each record alone",
        shared ->
            new OwningStorage(shared) {
              private final AtomicInteger reads = new AtomicInteger();

              @Override
              public List<StoredWitness> readWitnesses(long[] ids) throws Exception {
                reads.incrementAndGet();
                return super.readWitnesses(ids);
              }

              @Override
              public long[] assign(long[] ids, String owner) throws Exception {
                inner.assign(new long[] {ids[0]}, owner);
                int before = reads.get();
                Waits.until(Waits.PATIENCE, () -> reads.get() > before + 1);
                return inner.assign(ids, owner);
              }
            });
    broken.add(
        "revokingAPrincipalLeavesItsRecords",
        "refuses to",
        shared ->
            new OwningStorage(shared) {
              @Override
              public void revoke(String principalName) {
                throw new UnsupportedOperationException();
              }
            });
  }

  private void breakImport() {
    broken.add(
        "anImportStoresEachRecordAsItIs",
        "sets the time anew",
        shared ->
            new OwningStorage(shared) {
              @Override
              public void importAll(Source source) throws Exception {
                inner.importAll(
                    () -> {
                      PortableRecord next = source.next();
                      return next == null
                          ? null
                          : new PortableRecord(next.resource(), Instant.now());
                    });
              }
            });
    broken.add(
        "anImportWhoseSourceThrowsStoresNothing",
        "commits each record alone",
        ImportsOneByOne::new);
    broken.add(
        "anImportOfAnIdThatExistsOrComesTwiceStoresNothing",
        "commits each record alone",
        ImportsOneByOne::new);
  }

  private void breakExport() {
    broken.add(
        "anExportHoldsAllOfEachRecordOfOneOwnerOrOfEverybody",
        "ignores the owner",
        shared ->
            new OwningStorage(shared) {
              @Override
              public void export(String owner, Sink sink) throws Exception {
                inner.export(null, sink);
              }
            });
    broken.add(
        "anExportIsOneSnapshotAndLetsOthersWrite",
        "reads each record when its turn comes",
        shared ->
            new OwningStorage(shared) {
              @Override
              public void export(String owner, Sink sink) throws Exception {
                for (RecordInfo info : listByOwner(owner, 0, 0, Integer.MAX_VALUE)) {
                  Resource row = Rows.read(this, info.id()).get(0);
                  if (row != null) {
                    sink.accept(new PortableRecord(row, info.writtenAt()));
                  }
                }
              }
            });
    broken.add(
        "anExportEndsWithItsSinksExceptionAndHoldsNothingAfterwards",
        "wraps it",
        shared ->
            new OwningStorage(shared) {
              @Override
              public void export(String owner, Sink sink) throws Exception {
                try {
                  inner.export(owner, sink);
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              }
            });
  }

  private static Function<SharedStorage.Store, StorageAdapter> creating(
      UnaryOperator<NewResource> fault) {
    return shared ->
        new OwningStorage(shared) {
          @Override
          public long[] create(List<NewResource> batch) throws Exception {
            return super.create(batch.stream().map(fault).toList());
          }
        };
  }

  private static Function<SharedStorage.Store, StorageAdapter> updating(
      UnaryOperator<Mutation.Update> fault) {
    return shared ->
        new OwningStorage(shared) {
          @Override
          public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
            return super.applyGroup(batches.stream().map(this::spoil).toList());
          }

          private List<Mutation> spoil(List<Mutation> batch) {
            return batch.stream()
                .map(one -> one instanceof Mutation.Update update ? fault.apply(update) : one)
                .toList();
          }
        };
  }

  private static NewResource limited(NewResource row, Quota quota) {
    return new NewResource(row.witness(), row.payload(), row.owner(), quota);
  }

  private static Mutation.Update withoutMetadata(Mutation.Update update) {
    return new Mutation.Update(
        update.id(),
        new StoredWitness(update.expected().witness()),
        update.witness(),
        update.payload());
  }

  private static final class CountsCreates extends OwningStorage {
    private final Map<String, OwnerUsage> counted = new ConcurrentHashMap<>();

    CountsCreates(SharedStorage.Store store) {
      super(store);
    }

    @Override
    public long[] create(List<NewResource> batch) throws Exception {
      long[] ids = super.create(batch);
      String owner = batch.get(0).owner();
      counted.put(owner, inner.usage(List.of(owner)).get(0));
      return ids;
    }

    @Override
    public List<OwnerUsage> usage(List<String> owners) {
      return owners.stream()
          .map(owner -> counted.getOrDefault(owner, new OwnerUsage(owner, 0, 0)))
          .toList();
    }
  }

  private static final class ImportsOneByOne extends OwningStorage {
    ImportsOneByOne(SharedStorage.Store store) {
      super(store);
    }

    @Override
    public void importAll(Source source) throws Exception {
      for (PortableRecord next = source.next(); next != null; next = source.next()) {
        inner.importAll(OwnedRows.source(List.of(next)));
      }
    }
  }
}
