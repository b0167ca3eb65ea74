package io.github.ulda4j.e2e;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StoredWitness;
import java.util.List;

/** Passes every call on, for a test to override one. */
class ForwardingStorage implements GroupCommitStorage {
  private final InMemoryStorage records;

  ForwardingStorage(InMemoryStorage records) {
    this.records = records;
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) {
    return records.read(ids, maxBytes);
  }

  @Override
  public List<StoredWitness> readWitnesses(long[] ids) {
    return records.readWitnesses(ids);
  }

  @Override
  public long[] create(List<NewResource> batch) {
    return records.create(batch);
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) {
    return records.applyGroup(batches);
  }
}
