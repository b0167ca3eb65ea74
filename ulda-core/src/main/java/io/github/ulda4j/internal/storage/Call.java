package io.github.ulda4j.internal.storage;

import io.github.ulda4j.internal.runtime.Diagnostics;
import io.github.ulda4j.internal.runtime.Environment;
import io.github.ulda4j.storage.StorageException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call to the adapter, for one job or a group of them. */
final class Call<Q, A> {
  private final Merger<Q, A> merger;
  private final List<Job<Q, A>> jobs;
  private List<A> answers = List.of();
  private @Nullable Throwable failure;

  Call(Merger<Q, A> merger, List<Job<Q, A>> jobs) {
    this.merger = merger;
    this.jobs = jobs;
  }

  /** Blocks on the adapter, outside the section. */
  void perform(Environment clock, Diagnostics diagnostics) {
    long start = clock.nanoTime();
    try {
      List<Q> requests = new ArrayList<>(jobs.size());
      jobs.forEach(job -> requests.add(job.request()));
      answers = merger.call(requests);
    } catch (Throwable thrown) {
      failure = thrown;
      diagnostics.failed("Storage", thrown);
    }
    diagnostics.storageCalled(merger.name(), jobs.size(), clock.nanoTime() - start);
  }

  boolean wasAnswered() {
    return failure == null;
  }

  /** Fails its jobs without reaching the adapter. */
  void skip() {
    StorageException stopped = StorageException.unavailable("the server has stopped");
    jobs.forEach(job -> job.onFailure().accept(stopped));
  }

  /** Gives each job its outcome, or hands it back as a call of its own. */
  void complete(Consumer<Call<Q, A>> retry) {
    for (int i = 0; i < jobs.size(); i++) {
      Job<Q, A> job = jobs.get(i);
      if (failure == null) {
        job.onAnswer().accept(answers.get(i));
      } else if (jobs.size() > 1 && merger.retriesAlone(failure)) {
        retry.accept(new Call<>(merger, List.of(job)));
      } else {
        job.onFailure().accept(failure);
      }
    }
  }
}
