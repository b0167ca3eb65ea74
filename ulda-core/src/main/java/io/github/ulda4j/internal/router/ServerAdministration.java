package io.github.ulda4j.internal.router;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.internal.pipeline.PipelineContext;
import io.github.ulda4j.internal.stages.queue.ResourceQueue;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The administration of a running server. A feed tells every server of a change, this one too.
 * Without one, the change takes its resources' turn like a command, and is published here.
 */
public final class ServerAdministration extends Administration {
  private final Supplier<@Nullable Router> latestRun;

  /** {@code latestRun} gives null until the server has started. */
  public ServerAdministration(Supplier<@Nullable Router> latestRun) {
    this.latestRun = latestRun;
  }

  /**
   * Waits for the administrator's writes to a router that is stopping. Call it once.
   *
   * @param onDelay is run if there is one to wait for
   */
  public static void awaitWrites(Router router, Runnable onDelay) {
    router.context.administration.close(onDelay);
  }

  @Override
  protected StorageAdapter storage() {
    return running().adapter;
  }

  @Override
  protected long deleteInTurn(long[] ids, Deleter deleter) throws Exception {
    Router router = running();
    return inTurn(router, ids, () -> deleter.deleteFrom(new PublishingDeletions(router)));
  }

  @Override
  protected long[] reassign(long[] ids, String owner) throws Exception {
    Router router = running();
    PipelineContext context = router.context;
    return inTurn(
        router,
        ids,
        () ->
            announcing(
                context, ids, () -> super.reassign(ids, owner), context.feedListener::reassigned));
  }

  @Override
  protected int commitLifetime(long[] ids, Lifetime lifetime) throws Exception {
    Router router = running();
    try {
      return inTurn(router, ids, () -> super.commitLifetime(ids, lifetime));
    } finally {
      router.context.lock.run(router.context.sweeper::lookSoon);
    }
  }

  @Override
  protected void revoke(String principalName) throws Exception {
    Router router = running();
    enter(router);
    try {
      router.context.feedListener.revoked(principalName);
      if (hasFeed(router.context)) {
        super.revoke(principalName);
      }
    } finally {
      router.context.administration.leave();
    }
  }

  /**
   * An import commits only after its last record, so that is where it enters the gate. A stop thus
   * never waits for the import's stream.
   */
  @Override
  protected void importAll(OwnershipStorage.Source source) throws Exception {
    Router router = running();
    AtomicBoolean entered = new AtomicBoolean();
    try {
      super.importAll(
          () -> {
            PortableRecord next = source.next();
            if (next != null) {
              requireRunning(router);
            } else if (!entered.get()) {
              enter(router);
              entered.set(true);
            }
            return next;
          });
    } finally {
      if (entered.get()) {
        router.context.lock.run(router.context.sweeper::lookSoon);
        router.context.administration.leave();
      }
    }
  }

  private Router running() {
    return requireRunning(latestRun.get());
  }

  private static Router requireRunning(@Nullable Router router) {
    if (router == null || router.isStopping()) {
      throw notRunning();
    }
    return router;
  }

  private static void enter(Router router) {
    if (!requireRunning(router).context.administration.enter()) {
      throw notRunning();
    }
  }

  private static IllegalStateException notRunning() {
    return new IllegalStateException("the server is not running; use Administration.of(storage)");
  }

  private static boolean hasFeed(PipelineContext context) {
    return context.lock.call(context.order::hasFeed);
  }

  /** With a feed it waits for no resource, since the database orders the writes of all servers. */
  private static <T> T inTurn(Router router, long[] ids, Callable<T> work) throws Exception {
    PipelineContext context = router.context;
    ResourceQueue.Ticket ticket = hasFeed(context) ? null : awaitTurn(context, ids);
    try {
      enter(router);
      try {
        return work.call();
      } finally {
        context.administration.leave();
      }
    } finally {
      if (ticket != null) {
        context.lock.run(ticket::leave);
      }
    }
  }

  private static ResourceQueue.Ticket awaitTurn(PipelineContext context, long[] ids) {
    CompletableFuture<Boolean> turn = new CompletableFuture<>();
    ResourceQueue.Ticket ticket =
        context.lock.call(() -> context.queue.joinUncounted(ids, () -> turn.complete(true)));
    turn.join();
    return ticket;
  }

  /** Makes one write, and tells the resources' watchers how it ended unless a feed will. */
  private static <T> T announcing(
      PipelineContext context, long[] ids, Callable<T> write, Consumer<T> announce)
      throws Exception {
    if (hasFeed(context)) {
      return write.call();
    }
    T result;
    try {
      result = write.call();
    } catch (Throwable failure) {
      context.lock.run(() -> context.hostWrites.announceFailure(ids, failure));
      throw failure;
    }
    context.lock.run(() -> announce.accept(result));
    return result;
  }

  /** The server's storage, as a deletion uses it: watchers hear of each commit at once. */
  private static final class PublishingDeletions extends ForwardingStorageAdapter {
    private final Router router;

    PublishingDeletions(Router router) {
      super(router.adapter);
      this.router = router;
    }

    @Override
    public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
      PipelineContext context = requireRunning(router).context;
      long[] ids = batches.stream().flatMap(List::stream).mapToLong(Mutation::id).toArray();
      return announcing(
          context,
          ids,
          () -> super.applyGroup(batches),
          applied -> context.hostWrites.announceDeletions(batches, i -> applied[i]));
    }
  }
}
