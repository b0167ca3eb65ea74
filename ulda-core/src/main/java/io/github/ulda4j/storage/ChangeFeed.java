package io.github.ulda4j.storage;

import java.util.List;

/**
 * Tells one server what the others commit to the storage that they share.
 *
 * <p>Storage with a feed counts versions: a record is created at version 0, each update or deletion
 * adds one, and a mutation applies only at its {@linkplain Mutation#expected() expected} version.
 * The server uses them to merge the feed with its own reads and writes, so a feed may also repeat a
 * commit or report one of this server's own.
 */
public interface ChangeFeed extends AutoCloseable {
  /** Asks for new commits now, because a command is waiting for one. It must not block. */
  void catchUp();

  /** Stops the feed. The listener is not called after this returns. */
  @Override
  void close();

  /** The server's side of a feed. Call it from one thread at a time; no method blocks. */
  interface Listener {
    /**
     * Returns those of {@code ids} that matter to this server. Changes to the others that were
     * committed before this call may be left out, which saves loading their payloads. So may later
     * ones, up to the version that storage next finds when it is asked to read or write the record.
     */
    long[] watched(long[] ids);

    /**
     * Reports one committed batch, in its writer's order. Batches that share a record must be
     * reported in the order of its versions, with none left out.
     */
    void committed(List<Change> batch);

    /**
     * Reports that commits may have been missed, which disconnects every watcher. Call it for as
     * long as the feed is too far behind, and once more after a gap has ended.
     */
    void lost();

    /**
     * Reports records that were {@linkplain OwnershipStorage#assign given to an owner}, before any
     * later commit to them. Their watchers are disconnected, since they may no longer see them.
     */
    default void reassigned(long[] ids) {}

    /**
     * Reports that the connections of a principal must be {@linkplain OwnershipStorage#revoke
     * dropped}.
     */
    default void revoked(String principalName) {}

    /**
     * Reports that a revocation may have been missed, which drops every connection that has a
     * principal. Call it after a gap has ended, and at long intervals while the feed stays behind.
     */
    default void revocationsLost() {}

    /**
     * Reports that {@link ExpiryStorage#due} has work. A server knows only of the lifetimes that it
     * found or wrote itself, so call this every second or so while that is true and it has clients.
     */
    default void recordsExpired() {}

    /**
     * Returns whether this is a write of the server's own, which the server publishes without the
     * feed. Any other write to the same storage object comes from the host, and must be reported
     * like another server's. Any thread may call this at any time.
     */
    default boolean isOwn(List<Mutation> batch) {
      return batch.stream().allMatch(mutation -> equals(mutation.author()));
    }

    /**
     * Returns whether a client watches a record, or has a command under way that may begin a watch.
     * While none does, the feed may leave out every commit and assignment, provided that it reports
     * all those that the next watcher's first call to storage does not see. That call is made only
     * once this returns true. Any thread may call this at any time.
     */
    default boolean hasWatchers() {
      return true;
    }

    /**
     * Returns whether any client is connected. While none is, the feed may leave out revocations
     * too. Any thread may call this at any time.
     */
    default boolean hasConnections() {
      return true;
    }

    /**
     * Returns whether a reported deletion still waits for a call to storage that began before it.
     * If an {@linkplain OwnershipStorage#importAll import} brought the record back now, that call
     * could find it, and its client would then be told that it is deleted. So an import must wait
     * until every server has been told of the deletion, and this has returned false there.
     */
    default boolean hasPendingDeletion() {
      return false;
    }
  }
}
