package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * One server's adapter on a store in memory that others share. Its feed reports a commit before the
 * write returns. Each step is a method, so that a test can break one of them.
 */
public class SharedStorage implements GroupCommitStorage {
  /** What the adapters share, and the lock that they take. */
  public static final class Store {
    final InMemoryStorage memory = new InMemoryStorage();
    final Map<Long, Resource> rows = new ConcurrentHashMap<>();
    final Map<SharedStorage, ChangeFeed.Listener> listeners = new ConcurrentHashMap<>();

    /** News that a broken adapter has held back. */
    Consumer<ChangeFeed.Listener> overdue = listener -> {};

    /** For each record, a broken adapter's write that only it sees, and what the others see. */
    final Map<Long, Map.Entry<SharedStorage, Resource>> lagging = new ConcurrentHashMap<>();

    /** Whether a broken adapter has announced only a part of its commit. */
    volatile boolean isAmidCommit;
  }

  final Store store;

  public SharedStorage(Store store) {
    this.store = store;
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) {
    List<Resource> rows = rows(ids);
    long[] sizes =
        rows.stream()
            .mapToLong(row -> row == null ? ReadResult.Sizes.ABSENT : row.payload().length)
            .toArray();
    return Arrays.stream(sizes).filter(size -> size > 0).sum() <= maxBytes
        ? new ReadResult.Rows(rows)
        : new ReadResult.Sizes(sizes);
  }

  @Override
  public List<StoredWitness> readWitnesses(long[] ids) {
    return rows(ids).stream()
        .map(row -> row == null ? null : new StoredWitness(row.witness(), row.version()))
        .toList();
  }

  List<Resource> rows(long[] ids) {
    synchronized (store) {
      return Arrays.stream(ids).mapToObj(store.rows::get).toList();
    }
  }

  @Override
  public long[] create(List<NewResource> batch) {
    long[] ids = new long[batch.size()];
    for (int i = 0; i < ids.length; i++) {
      ids[i] = nextId();
      put(new Resource(ids[i], batch.get(i).witness(), batch.get(i).payload()));
    }
    return ids;
  }

  long nextId() {
    return ResourceIds.random();
  }

  void put(Resource row) {
    store.rows.put(row.id(), row);
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) {
    boolean[] applied = new boolean[batches.size()];
    for (int i = 0; i < applied.length; i++) {
      List<Mutation> batch = batches.get(i);
      if (batch.get(0) instanceof Mutation.Delete first && first.forced()) {
        synchronized (store) {
          applied[i] = compareAndSet(batch.stream().map(this::asStored).toList());
        }
      } else {
        applied[i] = compareAndSet(batch);
      }
    }
    return applied;
  }

  /** Makes a forced deletion expect what is stored now. */
  Mutation asStored(Mutation forced) {
    StoredWitness now = readWitnesses(new long[] {forced.id()}).get(0);
    return now == null ? forced : new Mutation.Delete(forced.id(), now);
  }

  boolean compareAndSet(List<Mutation> batch) {
    synchronized (store) {
      if (!isCurrent(batch)) {
        return false;
      }
      List<Change> changes = write(batch);
      publish(changes);
      ChangeFeed.Listener own = store.listeners.get(this);
      if (own != null && !own.isOwn(batch)) {
        own.committed(changes);
      }
      return true;
    }
  }

  final boolean isCurrent(List<Mutation> batch) {
    return batch.stream().allMatch(mutation -> matches(mutation, store.rows.get(mutation.id())));
  }

  boolean matches(Mutation mutation, Resource row) {
    return row != null
        && row.version() == mutation.expected().version()
        && Arrays.equals(row.witness(), mutation.expected().witness());
  }

  List<Change> write(List<Mutation> batch) {
    List<Change> changes = new ArrayList<>();
    for (Mutation mutation : batch) {
      Change change = FeedRecorder.changeOf(mutation);
      if (change instanceof Change.Updated updated) {
        put(updated.resource());
      } else {
        store.rows.remove(change.id());
      }
      changes.add(change);
    }
    return changes;
  }

  void publish(List<Change> batch) {
    store.listeners.forEach(
        (server, listener) -> {
          if (server != this) {
            server.deliver(listener, batch);
          }
        });
  }

  void deliver(ChangeFeed.Listener listener, List<Change> batch) {
    listener.committed(batch);
  }

  void leave() {
    store.listeners.remove(this);
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
    synchronized (store) {
      store.listeners.put(this, listener);
    }
    return Optional.of(
        new ChangeFeed() {
          @Override
          public void catchUp() {
            // It is never behind.
          }

          @Override
          public void close() {
            synchronized (store) {
              leave();
            }
          }
        });
  }
}
