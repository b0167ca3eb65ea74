package io.github.ulda4j.internal.stages.storage;

import io.github.ulda4j.internal.budget.Allocator;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The adapter as the pipeline uses it: under the lock, without blocking. Each call ends in exactly
 * one of its two steps. Commands that wait here hold their resources' turn, so their IDs are
 * disjoint and their calls can be merged.
 */
public final class StorageCalls {
  private final StorageWorkers workers;
  private final CallQueue.Line<ResourceReads.Request, ReadResult> reads;
  private final CallQueue.Line<ResourceReads.Request, ReadResult> sizedReads;
  private final CallQueue.Line<long[], List<@Nullable StoredWitness>> witnessReads;
  private final CallQueue.Line<List<String>, List<OwnerUsage>> usageReads;
  private final CallQueue.Line<List<NewResource>, long[]> creates;
  private final CallQueue.Line<Callable<Runnable>, Runnable> largeReads;
  private final CallQueue.Line<List<Mutation>, Boolean> applies;
  private final CallQueue.Line<Callable<Runnable>, Runnable> sweeps;
  private final WriteMerger.Applies writer;
  private final boolean groups;

  public StorageCalls(
      PipelineLock lock, Diagnostics diagnostics, StorageAdapter storage, Allocator readMemory) {
    groups = storage instanceof GroupCommitStorage grouping && grouping.commitsGroups();
    workers = new StorageWorkers(lock, diagnostics, storage.maxConcurrency(), groups);
    reads = workers.newLine(new ResourceReads(storage, readMemory));
    sizedReads = workers.newLine(new ResourceReads(storage, readMemory));
    largeReads = workers.newLine(new SingleCalls("read"));
    witnessReads = workers.newLine(new WitnessReads(storage));
    usageReads = workers.newLine(new UsageReads(storage));
    creates = workers.newLine(new WriteMerger.Creates(storage, groups));
    writer = new WriteMerger.Applies(storage, groups);
    applies = workers.newLine(writer);
    sweeps = workers.newLine(new SingleCalls("expire"));
  }

  /** A read's failure may be, unless the adapter says that the storage as a whole failed. */
  public static boolean mayBeDueToOneResource(Throwable failure) {
    return !(failure instanceof StorageException explained)
        || explained.kind() == StorageException.Kind.ROLLED_BACK;
  }

  /** Fails every call that has not begun, since the adapter is about to be closed. */
  public void stop() {
    workers.stop();
  }

  /** Whether the last call to end was answered, and only a moment ago. */
  public boolean hasJustAnswered() {
    return workers.hasJustAnswered();
  }

  /**
   * Reads into {@code reservation}, which afterwards covers exactly the rows that were returned. A
   * read that knows its sizes is never merged with one that guesses, so others cannot make it
   * overflow twice.
   */
  public void read(
      long[] ids,
      Reservation reservation,
      boolean sized,
      Consumer<ReadResult> onAnswer,
      Consumer<Throwable> onFailure) {
    ResourceReads.Request request = new ResourceReads.Request(ids, reservation);
    (sized ? sizedReads : reads)
        .add(new Job<>(request, ids.length, reservation.amount(), onAnswer, onFailure));
  }

  /** Makes a long read of the adapter by itself, off the lock. */
  public <A> void readLarge(Callable<A> read, Consumer<A> onAnswer, Consumer<Throwable> onFailure) {
    largeReads.add(alone(read, Integer.MAX_VALUE, onAnswer, onFailure));
  }

  public void findDue(
      ExpiryStorage expiry,
      int limit,
      Consumer<ExpiryStorage.Due> onAnswer,
      Consumer<Throwable> onFailure) {
    sweeps.add(alone(() -> expiry.due(limit), 0, onAnswer, onFailure));
  }

  /** Shares no call with clients' writes. Several batches need {@link #commitsGroups}. */
  public void deleteExpired(
      List<List<Mutation>> batches,
      Consumer<List<Boolean>> onAnswer,
      Consumer<Throwable> onFailure) {
    sweeps.add(alone(() -> writer.call(batches), 0, onAnswer, onFailure));
  }

  public boolean commitsGroups() {
    return groups;
  }

  private static <A> Job<Callable<Runnable>, Runnable> alone(
      Callable<A> work, long bytes, Consumer<A> onAnswer, Consumer<Throwable> onFailure) {
    Callable<Runnable> call =
        () -> {
          A answer = work.call();
          return () -> onAnswer.accept(answer);
        };
    return new Job<>(call, 1, bytes, Runnable::run, onFailure);
  }

  public void readWitnesses(
      long[] ids, Consumer<List<@Nullable StoredWitness>> onAnswer, Consumer<Throwable> onFailure) {
    witnessReads.add(new Job<>(ids, ids.length, 0, onAnswer, onFailure));
  }

  public void readUsage(
      List<String> owners, Consumer<List<OwnerUsage>> onAnswer, Consumer<Throwable> onFailure) {
    usageReads.add(new Job<>(owners, owners.size(), 0, onAnswer, onFailure));
  }

  public void create(
      List<NewResource> batch,
      long bytes,
      Consumer<long[]> onAnswer,
      Consumer<Throwable> onFailure) {
    creates.add(new Job<>(batch, batch.size(), bytes, onAnswer, onFailure));
  }

  public void apply(
      List<Mutation> batch, long bytes, Consumer<Boolean> onAnswer, Consumer<Throwable> onFailure) {
    applies.add(new Job<>(batch, batch.size(), bytes, onAnswer, onFailure));
  }
}
