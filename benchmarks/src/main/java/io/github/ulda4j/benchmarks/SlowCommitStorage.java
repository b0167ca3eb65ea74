package io.github.ulda4j.benchmarks;

import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import java.util.List;

/** Stands for a replicated store: an update takes 15 ms to commit, and 64 calls may overlap. */
final class SlowCommitStorage extends ForwardingStorageAdapter {
  SlowCommitStorage() {
    super(new InMemoryStorage());
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
    Thread.sleep(15);
    return super.applyGroup(batches);
  }

  @Override
  public int maxConcurrency() {
    return 64;
  }
}
