package io.github.ulda4j.testkit;

import static java.util.Comparator.comparingLong;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ChangeFeed.Listener;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestFactory;

class ChangeFeedContractTest {
  private final SharedStorage.Store common = new SharedStorage.Store();
  private final Breakages<ChangeFeedContract> broken =
      new Breakages<>(
          ChangeFeedContract.class,
          adapters ->
              new Impatient() {
                @Override
                protected StorageAdapter openStorage() {
                  return adapters.get();
                }

                private boolean outage;

                @Override
                protected Severable openSeverableStorage() {
                  outage = true;
                  return (Severable) adapters.get();
                }

                /** During an outage, a timer reports the losses. */
                @Override
                protected Duration patience() {
                  return outage ? Duration.ofSeconds(2) : super.patience();
                }
              });

  /** These feeds report a commit before its write returns, so there is nothing to wait for. */
  private abstract static class Impatient extends ChangeFeedContract {
    @Override
    protected Duration patience() {
      return Duration.ZERO;
    }
  }

  @Nested
  class TheUnbrokenAdapterPassesAlsoWhenWrapped extends Impatient {
    @Override
    protected StorageAdapter openStorage() {
      return FaultyStorage.wrap(new SharedStorage(common));
    }
  }

  @Nested
  class AFeedThatFiltersRepeatsAndEchoesPasses extends Impatient {
    @Override
    protected StorageAdapter openStorage() {
      return new SharedStorage(common) {
        @Override
        void publish(List<Change> batch) {
          store.listeners.values().forEach(listener -> deliver(listener, batch));
        }

        @Override
        void deliver(Listener listener, List<Change> batch) {
          Set<Long> watched =
              Arrays.stream(listener.watched(idsOf(batch))).boxed().collect(Collectors.toSet());
          listener.committed(
              batch.stream().filter(change -> watched.contains(change.id())).toList());
          listener.committed(batch);
        }
      };
    }
  }

  @TestFactory
  List<DynamicTest> eachRuleFailsAnAdapterThatBreaksIt() {
    breakVersions();
    breakBatches();
    breakLoading();
    breakDelivery();
    breakJoiningAndLeaving();
    breakAdministration();
    BrokenSharing.breakReads(broken);
    BrokenSharing.breakForcedDeletions(broken);
    BrokenSharing.breakJoining(broken);
    BrokenSharing.breakOutages(broken);
    return broken.tests();
  }

  private void breakAdministration() {
    broken.addSound(
        OwningStorage::new,
        "anAssignmentReachesEveryServerBeforeTheNextCommit",
        "aRevokedPrincipalReachesEveryServerUnasked",
        "aWriteOfTheHostReachesItsOwnServerToo");
    broken.add(
        "anAssignmentReachesEveryServerBeforeTheNextCommit",
        "assigns in silence",
        shared ->
            new OwningStorage(shared) {
              @Override
              public long[] assign(long[] ids, String owner) throws Exception {
                return inner.assign(ids, owner);
              }
            });
    broken.add(
        "anAssignmentReachesEveryServerBeforeTheNextCommit",
        "reports records that stayed with their owner",
        shared ->
            new OwningStorage(shared) {
              @Override
              public long[] assign(long[] ids, String owner) throws Exception {
                tell(listener -> listener.reassigned(ids));
                return inner.assign(ids, owner);
              }
            });
    broken.add(
        "anAssignmentReachesEveryServerBeforeTheNextCommit",
        "reports it after the next commit",
        shared ->
            new OwningStorage(shared) {
              @Override
              public long[] assign(long[] ids, String owner) throws Exception {
                long[] changed = inner.assign(ids, owner);
                store.overdue = listener -> listener.reassigned(changed);
                return changed;
              }

              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                boolean[] applied = super.applyGroup(batches);
                tell(store.overdue);
                return applied;
              }
            });
    broken.add(
        "aRevokedPrincipalReachesEveryServerUnasked",
        "tells only its own server",
        shared ->
            new OwningStorage(shared) {
              @Override
              public void revoke(String principalName) {
                store.listeners.get(feed).revoked(principalName);
              }
            });
    broken.add(
        "aWriteOfTheHostReachesItsOwnServerToo",
        "takes every write for its server's",
        shared ->
            new OwningStorage(shared) {
              @Override
              boolean isOwn(Listener listener, List<Mutation> batch) {
                return true;
              }
            });
  }

  private void breakVersions() {
    broken.add(
        "versionsStartAtZeroAndCountUpdatesOnEveryServer",
        "keeps none",
        shared ->
            new SharedStorage(shared) {
              @Override
              void put(Resource row) {
                super.put(new Resource(row.id(), row.witness(), row.payload()));
              }
            });
    broken.add(
        "aMutationAppliesOnlyAtTheVersionThatItExpects",
        "compares witnesses only",
        shared ->
            new SharedStorage(shared) {
              @Override
              boolean matches(Mutation mutation, Resource row) {
                return row != null && Arrays.equals(row.witness(), mutation.expected().witness());
              }
            });
    broken.add(
        "racingWritersAreReportedInOrderWithoutGaps",
        "lets a commit overtake another",
        shared ->
            new SharedStorage(shared) {
              private List<Change> delayed;

              private int seen;

              @Override
              void deliver(Listener listener, List<Change> batch) {
                if (++seen == 5) {
                  delayed = batch;
                  return;
                }
                listener.committed(batch);
                if (seen == 6) {
                  listener.committed(delayed);
                }
              }
            });
  }

  private void breakBatches() {
    broken.add(
        "aDeletionIsReportedAfterTheUpdateBeforeIt",
        "reports updates only",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                listener.committed(
                    batch.stream().filter(Change.Updated.class::isInstance).toList());
              }
            });
    broken.add(
        "aBatchIsReportedWhole",
        "reports it in pages",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                for (int at = 0; at < batch.size(); at += 1000) {
                  listener.committed(batch.subList(at, Math.min(at + 1000, batch.size())));
                }
              }
            });
    broken.add(
        "aBatchIsReportedInItsWritersOrder",
        "sorts it by ID",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                listener.committed(batch.stream().sorted(comparingLong(Change::id)).toList());
              }
            });
    broken.add(
        "aRefusedBatchIsNotReported",
        "reports before it compares",
        shared ->
            new SharedStorage(shared) {
              @Override
              boolean compareAndSet(List<Mutation> batch) {
                publish(batch.stream().map(FeedRecorder::changeOf).toList());
                return super.compareAndSet(batch);
              }
            });
    broken.add(
        "theAppliedBatchesOfAGroupAreReportedSeparately",
        "joins them",
        shared ->
            new SharedStorage(shared) {
              private final List<Change> group = new ArrayList<>();

              @Override
              void publish(List<Change> batch) {
                group.addAll(batch);
              }

              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) {
                boolean[] applied = super.applyGroup(batches);
                super.publish(group);
                return applied;
              }
            });
  }

  private void breakLoading() {
    broken.add(
        "eachVersionOfALargeRecordIsReportedWithItsOwnPayload",
        "leaves large ones out",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                if (((Change.Updated) batch.get(0)).resource().payload().length < 1 << 20) {
                  listener.committed(batch);
                }
              }
            });
    broken.add(
        "theWatchedPartOfABatchIsReportedAsOne",
        "drops a batch that is not all watched",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                if (listener.watched(idsOf(batch)).length == batch.size()) {
                  listener.committed(batch);
                }
              }
            });
  }

  private void breakDelivery() {
    broken.add(
        "anUpdateReachesEveryOtherServerUnasked",
        "has no feed",
        shared ->
            new SharedStorage(shared) {
              @Override
              public Optional<ChangeFeed> openFeed(Listener listener) {
                return Optional.empty();
              }
            });
    broken.add(
        "anUpdateReachesEveryOtherServerUnasked",
        "hands each commit to one server, as a queue does",
        shared ->
            new SharedStorage(shared) {
              @Override
              void publish(List<Change> batch) {
                store.listeners.values().iterator().next().committed(batch);
              }
            });
    broken.add(
        "anUpdateReachesEveryOtherServerUnasked",
        "reports a loss for no reason",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                listener.lost();
                listener.committed(batch);
              }
            });
    broken.add(
        "anUpdateReachesEveryOtherServerUnasked",
        "calls its listener from several threads",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                assertDoesNotThrow(
                    () ->
                        Waits.together(
                            4,
                            thread ->
                                Stream.generate(() -> listener.watched(idsOf(batch)))
                                    .limit(200)
                                    .toList()));
                listener.committed(batch);
              }
            });
  }

  private void breakJoiningAndLeaving() {
    broken.add(
        "everyCommitAfterAJoinIsReportedWhileWritesGoOn",
        "starts listening late",
        shared ->
            new SharedStorage(shared) {
              private final long joined = System.nanoTime();

              @Override
              void deliver(Listener listener, List<Change> batch) {
                if (System.nanoTime() - joined > Waits.PATIENCE.toNanos()) {
                  listener.committed(batch);
                }
              }
            });
    broken.add(
        "aClosedFeedIsSilentAndTheOthersGoOn",
        "goes on after close",
        shared ->
            new SharedStorage(shared) {
              @Override
              void leave() {}
            });
    broken.add(
        "aClosedFeedIsSilentAndTheOthersGoOn",
        "stops every feed with one",
        shared ->
            new SharedStorage(shared) {
              @Override
              void leave() {
                store.listeners.clear();
              }
            });
  }

  private static long[] idsOf(List<Change> batch) {
    return batch.stream().mapToLong(Change::id).toArray();
  }
}
