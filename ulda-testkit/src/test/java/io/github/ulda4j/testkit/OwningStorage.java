package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StoredWitness;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * One server's adapter on in-memory storage that others share, with owners and a feed. Only records
 * that have an owner count versions. A test breaks it by overriding one method.
 */
class OwningStorage extends ForwardingStorageAdapter implements OwnershipStorage {
  final SharedStorage.Store store;
  final OwnershipStorage inner;
  final SharedStorage feed;

  OwningStorage(SharedStorage.Store store) {
    super(store.memory);
    this.store = store;
    inner = store.memory.ownership().orElseThrow();
    feed = new SharedStorage(store);
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return Optional.of(this);
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
    return feed.openFeed(listener);
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> given) throws Exception {
    synchronized (store) {
      List<List<Mutation>> batches =
          given.stream().map(batch -> batch.stream().map(this::asStored).toList()).toList();
      boolean[] applied = super.applyGroup(batches);
      for (int i = 0; i < applied.length; i++) {
        if (applied[i]) {
          publish(batches.get(i));
        }
      }
      return applied;
    }
  }

  /** Makes a forced deletion expect what is stored now, unless the record has changed hands. */
  private Mutation asStored(Mutation mutation) {
    if (!(mutation instanceof Mutation.Delete deletion && deletion.forced())) {
      return mutation;
    }
    StoredWitness now = store.memory.readWitnesses(new long[] {mutation.id()}).get(0);
    return now != null && mayForce(mutation.expected(), now)
        ? new Mutation.Delete(mutation.id(), now)
        : mutation;
  }

  boolean mayForce(StoredWitness expected, StoredWitness now) {
    return Objects.equals(expected.owner(), now.owner());
  }

  private void publish(List<Mutation> batch) {
    store.listeners.forEach(
        (server, listener) -> {
          if (server != feed || !isOwn(listener, batch)) {
            listener.committed(batch.stream().map(FeedRecorder::changeOf).toList());
          }
        });
  }

  boolean isOwn(ChangeFeed.Listener listener, List<Mutation> batch) {
    return listener.isOwn(batch);
  }

  void tell(Consumer<ChangeFeed.Listener> news) {
    synchronized (store) {
      store.listeners.values().forEach(news);
    }
  }

  @Override
  public long[] assign(long[] ids, String owner) throws Exception {
    synchronized (store) {
      long[] changed = inner.assign(ids, owner);
      tell(listener -> listener.reassigned(changed));
      return changed;
    }
  }

  @Override
  public void revoke(String principalName) throws Exception {
    tell(listener -> listener.revoked(principalName));
  }

  @Override
  public List<OwnerUsage> usage(List<String> owners) throws Exception {
    return inner.usage(owners);
  }

  @Override
  public List<OwnerUsage> listUsage(String after, int limit) throws Exception {
    return inner.listUsage(after, limit);
  }

  @Override
  public List<RecordInfo> listByOwner(String owner, long afterRank, long afterId, int limit)
      throws Exception {
    return inner.listByOwner(owner, afterRank, afterId, limit);
  }

  @Override
  public List<RecordInfo> listByLastWrite(Instant time, long afterId, int limit) throws Exception {
    return inner.listByLastWrite(time, afterId, limit);
  }

  @Override
  public void export(String owner, Sink sink) throws Exception {
    inner.export(owner, sink);
  }

  @Override
  public void importAll(Source source) throws Exception {
    inner.importAll(source);
  }
}
