package io.github.ulda4j.storage;

import java.util.List;

/**
 * Storage that can commit the writes of several commands at the cost of one. The server hands it
 * whatever is waiting, and never holds a command back to fill a group.
 *
 * <p>It also joins the records of waiting creates into one {@link #create} call. If either call
 * throws {@link StorageException#rolledBack} or {@link StorageException#full}, the server runs each
 * command again on its own, so that one of them cannot fail the others.
 */
public interface GroupCommitStorage extends StorageAdapter {
  /**
   * Gives group commit to an adapter that has none, by passing the batches of a group to its {@link
   * #apply} as one. Those commands then share a transaction, and so its delay and its failure.
   *
   * <p>A server refuses to start if the adapter has a feed, which would report them as one commit.
   */
  static GroupCommitStorage joining(StorageAdapter adapter) {
    return new JoinedBatches(adapter);
  }

  /**
   * Does what {@link #apply} does for each batch. The batches share no ID, and a stale one must not
   * affect the rest.
   *
   * @return for each batch, whether it was applied
   */
  boolean[] applyGroup(List<List<Mutation>> batches) throws Exception;

  /**
   * Returns whether the server should form groups, which must not change while it runs. A decorator
   * may depend on what it wraps.
   */
  default boolean commitsGroups() {
    return true;
  }

  @Override
  default boolean apply(List<Mutation> batch) throws Exception {
    return applyGroup(List.of(batch))[0];
  }
}
