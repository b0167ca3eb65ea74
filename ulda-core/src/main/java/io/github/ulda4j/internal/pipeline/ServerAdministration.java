package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.internal.stages.queue.ResourceQueue;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The administration of a running server. A feed tells every server of a change, this one too.
 * Without one, the change takes its resources' turn like a command, and is published here.
 */
public final class ServerAdministration extends Administration {
  private final Supplier<Router> running;

  /** {@code running} gives the server's current run, or throws if there is none. */
  public ServerAdministration(Supplier<Router> running) {
    this.running = running;
  }

  @Override
  protected StorageAdapter storage() {
    return running.get().adapter;
  }

  @Override
  protected boolean[] commit(List<List<Mutation>> batches) throws Exception {
    if (storage() instanceof GroupCommitStorage grouping && grouping.commitsGroups()) {
      return commitTogether(batches);
    }
    // Each is published before the next is tried, since that one may fail.
    boolean[] applied = new boolean[batches.size()];
    for (int i = 0; i < applied.length; i++) {
      applied[i] = commitTogether(List.of(batches.get(i)))[0];
    }
    return applied;
  }

  private boolean[] commitTogether(List<List<Mutation>> batches) throws Exception {
    PipelineContext context = running.get().context;
    long[] ids = batches.stream().flatMap(List::stream).mapToLong(Mutation::id).toArray();
    return inTurn(
        context,
        ids,
        () -> super.commit(batches),
        applied -> {
          context.order.sighted(ids);
          for (int i = 0; i < applied.length; i++) {
            if (applied[i]) {
              context.publisher.publish(
                  batches.get(i).stream().map(ServerAdministration::deleted).toList(), null);
            }
          }
        });
  }

  @Override
  protected long[] reassign(long[] ids, String owner) throws Exception {
    PipelineContext context = running.get().context;
    return inTurn(context, ids, () -> super.reassign(ids, owner), context.feedListener::reassigned);
  }

  @Override
  protected void revoke(String principalName) throws Exception {
    PipelineContext context = running.get().context;
    context.feedListener.revoked(principalName);
    if (context.lock.call(context.order::hasFeed)) {
      super.revoke(principalName);
    }
  }

  private static <T> T inTurn(
      PipelineContext context, long[] ids, Callable<T> write, Consumer<T> announce)
      throws Exception {
    if (context.lock.call(context.order::hasFeed)) {
      return write.call();
    }
    ResourceQueue.Ticket ticket = awaitTurn(context, ids);
    Runnable outcome =
        () ->
            Arrays.stream(ids)
                .forEach(
                    id ->
                        context.subscriptions.disconnectWatchers(id, CloseReason.UNKNOWN_OUTCOME));
    try {
      T result = write.call();
      outcome = () -> announce.accept(result);
      return result;
    } catch (StorageException failure) {
      if (failure.kind() != StorageException.Kind.UNKNOWN) {
        // Nothing was written, so the watchers are still current.
        outcome = () -> {};
      }
      throw failure;
    } finally {
      context.lock.run(outcome);
      context.lock.run(ticket::leave);
    }
  }

  private static ResourceQueue.Ticket awaitTurn(PipelineContext context, long[] ids) {
    CompletableFuture<Boolean> turn = new CompletableFuture<>();
    ResourceQueue.Ticket ticket =
        context.lock.call(() -> context.queue.joinUncounted(ids, () -> turn.complete(true)));
    turn.join();
    return ticket;
  }

  private static Change deleted(Mutation deletion) {
    return new Change.Deleted(deletion.id(), deletion.expected().version() + 1);
  }
}
