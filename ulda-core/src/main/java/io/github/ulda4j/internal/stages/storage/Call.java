package io.github.ulda4j.internal.stages.storage;

import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.storage.StorageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call to the adapter, for one job or a group of them. */
final class Call<Q, A> {
  /**
   * If this many members of a failed group fail alone too, and none succeeds, the storage is at
   * fault. The rest would only wait in turn for the same timeout.
   */
  private static final int HOPELESS_AFTER = 16;

  /** How the members of a failed group have fared alone. */
  private static final class Split {
    int failures;
    boolean hasSuccess;
  }

  private final Merger<Q, A> merger;
  private final List<Job<Q, A>> jobs;
  private final @Nullable Split split;
  private List<A> answers = List.of();
  private @Nullable Throwable failure;
  private long tookNanos;

  static <Q, A> Call<Q, A> group(Merger<Q, A> merger, List<Job<Q, A>> jobs) {
    return new Call<>(merger, jobs, null);
  }

  static <Q, A> Call<Q, A> unbatched(Merger<Q, A> merger, Job<Q, A> job) {
    return new Call<>(merger, List.of(job), null);
  }

  private Call(Merger<Q, A> merger, List<Job<Q, A>> jobs, @Nullable Split split) {
    this.merger = merger;
    this.jobs = jobs;
    this.split = split;
  }

  /** Blocks on the adapter, without the lock. */
  void perform(Environment clock, Diagnostics diagnostics) {
    long start = clock.nanoTime();
    try {
      List<Q> requests = new ArrayList<>(jobs.size());
      jobs.forEach(job -> requests.add(job.request()));
      answers = merger.call(requests);
    } catch (Throwable thrown) {
      failure = thrown;
      if (ownersOverQuota().isEmpty()) {
        diagnostics.failed("Storage", thrown);
      }
    }
    tookNanos = clock.nanoTime() - start;
    diagnostics.storageCalled(merger.name(), jobs.size(), tookNanos);
  }

  int size() {
    return jobs.size();
  }

  long tookNanos() {
    return tookNanos;
  }

  boolean wasAnswered() {
    return failure == null || !ownersOverQuota().isEmpty();
  }

  boolean isHopeless() {
    return split != null && !split.hasSuccess && split.failures >= HOPELESS_AFTER;
  }

  /** Fails its jobs without reaching the adapter. */
  void skip() {
    StorageException untried = StorageException.unavailable("the call was not made");
    jobs.forEach(job -> job.onFailure().accept(untried));
  }

  /** Gives each job its outcome, or hands it back as a call of its own. */
  void complete(Consumer<Call<Q, A>> retry) {
    if (split != null) {
      split.hasSuccess |= failure == null;
      split.failures += isAboutRoom() ? 0 : 1;
    }
    if (jobs.size() > 1 && separatedOverQuota(retry)) {
      return;
    }
    Split members = new Split();
    for (int i = 0; i < jobs.size(); i++) {
      Job<Q, A> job = jobs.get(i);
      if (failure == null) {
        job.onAnswer().accept(answers.get(i));
      } else if (jobs.size() > 1 && merger.retriesAlone(failure)) {
        retry.accept(new Call<>(merger, List.of(job), members));
      } else {
        job.onFailure().accept(failure);
      }
    }
  }

  /** Owners at their quota must not cost everyone else their shared commit. */
  private boolean separatedOverQuota(Consumer<Call<Q, A>> retry) {
    Set<String> over = ownersOverQuota();
    if (over.isEmpty() || jobs.stream().noneMatch(job -> merger.writesFor(job.request(), over))) {
      return false;
    }
    List<Job<Q, A>> others =
        jobs.stream().filter(job -> !merger.writesFor(job.request(), over)).toList();
    if (!others.isEmpty()) {
      retry.accept(new Call<>(merger, others, null));
    }
    jobs.stream()
        .filter(job -> merger.writesFor(job.request(), over))
        .forEach(job -> retry.accept(unbatched(merger, job)));
    return true;
  }

  private Set<String> ownersOverQuota() {
    return failure instanceof StorageException explained ? explained.ownersOverQuota() : Set.of();
  }

  /** Storage that has no room for many writes may still take a smaller one. */
  private boolean isAboutRoom() {
    return failure instanceof StorageException explained
        && explained.kind() == StorageException.Kind.FULL;
  }
}
