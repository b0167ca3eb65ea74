package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Tells watchers of an administrator's writes and of expiry's, where storage has no feed to do it.
 * The caller holds the lock and the resources' turn.
 */
public final class HostWrites {
  private final PipelineContext context;

  HostWrites(PipelineContext context) {
    this.context = context;
  }

  /** Publishes each batch of deletions whose index is among the applied ones. */
  public void announceDeletions(List<List<Mutation>> batches, IntPredicate applied) {
    for (int i = 0; i < batches.size(); i++) {
      if (applied.test(i)) {
        List<Mutation> batch = batches.get(i);
        context.order.sighted(batch.stream().mapToLong(Mutation::id).toArray());
        context.publisher.publish(batch.stream().map(HostWrites::deleted).toList(), null);
      }
    }
  }

  /** Disconnects the watchers, unless the failure proves that nothing was written. */
  public void announceFailure(long[] ids, Throwable failure) {
    if (failure instanceof StorageException explained
        && explained.kind() != StorageException.Kind.UNKNOWN) {
      return;
    }
    context.order.sighted(ids);
    for (long id : ids) {
      context.subscriptions.disconnectWatchers(id, CloseReason.UNKNOWN_OUTCOME);
    }
  }

  private static Change deleted(Mutation deletion) {
    return new Change.Deleted(deletion.id(), deletion.expected().version() + 1);
  }
}
