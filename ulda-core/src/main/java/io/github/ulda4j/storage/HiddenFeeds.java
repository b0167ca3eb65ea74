package io.github.ulda4j.storage;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds a {@link ChangeFeed} that a decorator hides by not forwarding {@link
 * StorageAdapter#openFeed}. Its watchers would stay connected and hear nothing from other servers.
 *
 * <p>An adapter that inherits the default {@code openFeed} is asked for the witness of one random
 * ID. If the question reaches storage that has a feed, the server refuses to start.
 */
public final class HiddenFeeds {
  /** For each random ID that is being asked for, the storage with a feed that saw it, if any. */
  private static final Map<Long, Optional<StorageAdapter>> QUESTIONS = new ConcurrentHashMap<>();

  private HiddenFeeds() {}

  /**
   * Storage with a feed calls this first in {@link StorageAdapter#readWitnesses}.
   *
   * @param storage the caller
   * @param ids the IDs that it was asked for
   */
  public static void reveal(StorageAdapter storage, long[] ids) {
    if (ids.length == 1) {
      QUESTIONS.replace(ids[0], Optional.of(storage));
    }
  }

  static void requireNone(StorageAdapter adapter) {
    long id = ResourceIds.random();
    QUESTIONS.put(id, Optional.empty());
    Optional<StorageAdapter> reached;
    try {
      adapter.readWitnesses(new long[] {id});
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception outage) {
      // Only which adapter was reached matters here, and a server may start during an outage.
    } finally {
      reached = QUESTIONS.remove(id);
    }
    if (reached != null && reached.isPresent()) {
      throw new IllegalStateException(
          adapter.getClass().getName()
              + " hides the change feed of "
              + reached.get().getClass().getName()
              + ", so watchers would miss other servers' commits: extend ForwardingStorageAdapter,"
              + " or forward openFeed");
    }
  }
}
