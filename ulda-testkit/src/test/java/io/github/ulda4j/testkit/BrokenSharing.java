package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ChangeFeed.Listener;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Adapters that break the rules for storage that several servers write and read. */
final class BrokenSharing {
  private static final String READS = "aWriteThatHasReturnedIsReadThroughEveryOtherAdapter";
  private static final String CUT_OFF = "aFeedThatIsCutOffKeepsReportingALoss";
  private static final String GAP = "aGapEndsInALossAndThenCommitsAreReportedAgain";
  private static final String REVOCATION = "aRevocationInAGapIsReportedOrSaidToBeLost";

  private BrokenSharing() {}

  static void breakReads(Breakages<ChangeFeedContract> broken) {
    broken.add(
        READS,
        "returns before the last record of a batch has reached the other adapters",
        shared ->
            new SharedStorage(shared) {
              @Override
              List<Change> write(List<Mutation> batch) {
                if (batch.size() > 1) {
                  long last = batch.get(batch.size() - 1).id();
                  store.lagging.put(last, Map.entry(this, store.rows.get(last)));
                }
                return super.write(batch);
              }

              @Override
              List<Resource> rows(long[] ids) {
                List<Resource> rows = new ArrayList<>(super.rows(ids));
                Map.Entry<SharedStorage, Resource> old = store.lagging.get(ids[ids.length - 1]);
                if (old != null && old.getKey() != this) {
                  rows.set(ids.length - 1, old.getValue());
                }
                return rows;
              }
            });
    broken.add(
        READS,
        "remembers the witnesses of records that others created",
        shared ->
            new SharedStorage(shared) {
              private final Map<Long, Boolean> written = new ConcurrentHashMap<>();
              private final Map<Long, List<StoredWitness>> cache = new ConcurrentHashMap<>();

              @Override
              void put(Resource row) {
                written.put(row.id(), true);
                super.put(row);
              }

              @Override
              public List<StoredWitness> readWitnesses(long[] ids) {
                return written.containsKey(ids[0])
                    ? super.readWitnesses(ids)
                    : cache.computeIfAbsent(ids[0], first -> super.readWitnesses(ids));
              }
            });
  }

  static void breakForcedDeletions(Breakages<ChangeFeedContract> broken) {
    String applies = "aForcedDeletionAppliesWhateverHasBeenWrittenSince";
    String spares = "aForcedDeletionSparesARecordThatHasChangedHands";
    broken.addSound(OwningStorage::new, applies, spares);
    broken.add(
        applies,
        "compares as usual",
        shared ->
            new SharedStorage(shared) {
              @Override
              Mutation asStored(Mutation forced) {
                return forced;
              }
            });
    broken.add(
        spares,
        "does not look at the owner",
        shared ->
            new OwningStorage(shared) {
              @Override
              boolean mayForce(StoredWitness expected, StoredWitness now) {
                return true;
              }
            });
  }

  static void breakJoining(Breakages<ChangeFeedContract> broken) {
    broken.add(
        "aServerThatJoinsDuringACommitOfSeveralRecordsHearsTheLaterOnes",
        "waits for the part of that commit which came before it",
        shared ->
            new SharedStorage(shared) {
              private boolean stalled;

              @Override
              void publish(List<Change> batch) {
                store.isAmidCommit = batch.size() > 1;
                LockSupport.parkNanos(2_000_000);
                store.isAmidCommit = false;
                super.publish(batch);
              }

              @Override
              public Optional<ChangeFeed> openFeed(Listener listener) {
                stalled = Waits.until(Duration.ofMillis(200), () -> store.isAmidCommit);
                return super.openFeed(listener);
              }

              @Override
              void deliver(Listener listener, List<Change> batch) {
                if (!stalled) {
                  listener.committed(batch);
                }
              }
            });
  }

  static void breakOutages(Breakages<ChangeFeedContract> broken) {
    broken.addSound(SeverableStorage::new, CUT_OFF, GAP, REVOCATION);
    broken.addSound(
        shared ->
            new SeverableStorage(shared) {
              @Override
              public void forgetMissed() {
                // It keeps all news, so it has no gap to report.
              }
            },
        GAP,
        REVOCATION);
    broken.add(
        CUT_OFF,
        "reports a loss only once",
        shared ->
            new SeverableStorage(shared) {
              @Override
              void raiseAlarm() {
                server.lost();
              }
            });
    broken.add(
        GAP,
        "reports a loss only while it is cut off",
        shared ->
            new SeverableStorage(shared) {
              @Override
              public void forgetMissed() {
                synchronized (store) {
                  timer.shutdownNow();
                  server.lost();
                  missed.clear();
                  severed = false;
                }
              }
            });
    broken.add(
        GAP,
        "stays deaf afterwards",
        shared ->
            new SeverableStorage(shared) {
              @Override
              void reportGap() {
                super.reportGap();
                feed.leave();
              }
            });
    broken.add(
        REVOCATION,
        "reports only the loss of commits",
        shared ->
            new SeverableStorage(shared) {
              @Override
              void reportGap() {
                server.lost();
              }
            });
    broken.add(
        "anUpdateReachesEveryOtherServerUnasked",
        "drops every login for no reason",
        shared ->
            new SharedStorage(shared) {
              @Override
              void deliver(Listener listener, List<Change> batch) {
                listener.revocationsLost();
                listener.committed(batch);
              }
            });
  }
}
