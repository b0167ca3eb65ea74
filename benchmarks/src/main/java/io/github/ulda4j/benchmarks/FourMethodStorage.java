package io.github.ulda4j.benchmarks;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stands for an adapter that a user writes: it has no group commit, and keeps the defaults. */
final class FourMethodStorage implements StorageAdapter {
  private final StorageAdapter delegate;

  FourMethodStorage(StorageAdapter delegate) {
    this.delegate = delegate;
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws Exception {
    return delegate.read(ids, maxBytes);
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) throws Exception {
    return delegate.readWitnesses(ids);
  }

  @Override
  public long[] create(List<NewResource> batch) throws Exception {
    return delegate.create(batch);
  }

  @Override
  public boolean apply(List<Mutation> batch) throws Exception {
    return delegate.apply(batch);
  }

  /** The default would refuse to hide the delegate's feed, which one server does not need. */
  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
    return Optional.empty();
  }
}
