package io.github.ulda4j.internal.router;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Usage;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.SharedHeap;
import io.github.ulda4j.internal.pipeline.AdmissionControl;
import io.github.ulda4j.internal.pipeline.Operation;
import io.github.ulda4j.internal.pipeline.PipelineContext;
import io.github.ulda4j.internal.pipeline.ReadOperation;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.pipeline.WriteOperation;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Peer;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.session.Sessions;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.internal.transfer.Transfers;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.StorageAdapter;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The whole server, apart from its transport. Any thread may call it, and no method blocks.
 *
 * <p>A transport {@linkplain #open opens} a session for each connection, {@linkplain #submit
 * submits} that connection's commands one at a time, and writes what appears in its outbox.
 * Commands that need storage become an {@link Operation}; the others are answered here.
 */
public final class Router {
  final PipelineContext context;
  final StorageAdapter adapter;
  private final PipelineLock lock;
  private final Sessions sessions;
  private final AdmissionControl admission;
  private final Transfers transfers;
  private final MemoryPool memory;
  private final CompletableFuture<@Nullable Void> stopped = new CompletableFuture<>();
  private volatile boolean stopping;

  public Router(Settings settings, StorageAdapter storage, Environment environment, Log log) {
    if (settings.ownership() != null && storage.ownership().isEmpty()) {
      throw new IllegalStateException(
          "ownership needs storage that keeps owners, but the ownership() of "
              + storage.getClass().getName()
              + " is empty: implement OwnershipStorage, or extend ForwardingStorageAdapter if it wraps another");
    }
    if (settings.lifetimes() != null && storage.expiry().isEmpty()) {
      throw new IllegalStateException(
          "lifetimes need storage that lets records expire, but the expiry() of "
              + storage.getClass().getName()
              + " is empty: implement ExpiryStorage, or extend ForwardingStorageAdapter if it wraps another");
    }
    adapter = storage;
    context = new PipelineContext(settings, storage, environment, log);
    lock = context.lock;
    transfers = new Transfers(context, storage, this::start);
    sessions =
        new Sessions(lock, settings, context.budgets, context.diagnostics, new SessionListener());
    admission = new AdmissionControl(context, sessions, this::continueShutdown);
    memory = MemoryPool.watch(context, sessions, transfers.open);
    context.audit.whenIdle(this::completeShutdown);
  }

  /**
   * Refuses to serve without ownership if resources have owners, who would lose them. This blocks.
   */
  public void checkOwners() throws Exception {
    OwnershipStorage owned = adapter.ownership().orElse(null);
    if (!context.owners.isOn() && owned != null && !owned.listUsage(null, 1).isEmpty()) {
      throw new IllegalStateException(
          "the storage holds records that have an owner, so the server needs ownership and a login");
    }
  }

  /**
   * Opens the storage's change feed, if it has one, and takes up the lifetimes that it holds. This
   * blocks; the caller closes the feed.
   */
  public Optional<ChangeFeed> follow(StorageAdapter storage) throws Exception {
    Optional<ChangeFeed> feed = storage.openFeed(context.feedListener);
    feed.ifPresent(context.order::follow);
    feed.ifPresent(opened -> lock.run(context.writeLimits::includeFeed));
    context.sweeper.start();
    return feed;
  }

  /** Names what drops the sessions that match. */
  public void onRevoked(Consumer<Predicate<Session>> disconnect) {
    context.feedListener.onRevoked(disconnect);
  }

  /**
   * Opens a session, unless the server is stopping or full. One with no address is a client by
   * itself. {@code connect} only constructs.
   */
  public Optional<Session> open(@Nullable InetAddress address, Function<Session, Peer> connect) {
    return lock.call(() -> stopping ? Optional.<Session>empty() : sessions.open(address, connect));
  }

  /**
   * Starts a command, whose reply will carry {@code ackId}.
   *
   * @return false if the transport must submit nothing more until {@link Peer#resume}
   */
  public boolean submit(Session session, long ackId, Command command) {
    Request request = new Request(context, session, ackId, command);
    return lock.call(
        () -> {
          session.login().countCommand(1);
          try {
            dispatch(request, command);
          } catch (Refusal refusal) {
            request.refuse(refusal);
          }
          sessions.intake().packetEnded(session);
          session.flow().commandArrived(request.arrivedAt);
          return !session.flow().pauseIfSaturated();
        });
  }

  private void dispatch(Request request, Command command) throws Refusal {
    Session session = request.session;
    if (command instanceof Command.Malformed malformed) {
      transfers.spoil(session, malformed);
      throw Refusal.malformed();
    } else if (command instanceof Command.Oversized oversized) {
      transfers.spoil(session, oversized);
      throw oversized.refusal();
    } else if (stopping) {
      throw Refusal.of(ErrorCode.NOT_READY, RefusalReason.STOPPING);
    } else if (session.hasEnded()) {
      throw Refusal.of(
          ErrorCode.NOT_READY,
          session.login().hasExpired() ? RefusalReason.LOGIN_EXPIRED : RefusalReason.SESSION_ENDED);
    } else if (!session.login().allows(command)) {
      throw Refusal.of(ErrorCode.NOT_READY, RefusalReason.LOGIN_EXPIRED);
    } else if (command instanceof Command.Write write) {
      WriteOperation operation = WriteOperation.of(request, write, null);
      context.writeLimits.check(write);
      start(operation);
    } else if (command instanceof Command.Read read) {
      start(new ReadOperation.Whole(request, read.ids()));
    } else if (command instanceof Command.Transfer transfer) {
      transfers.dispatch(request, transfer);
    } else {
      if (command instanceof Command.CloseSession) {
        session.end();
      }
      request.answer(new Reply.Ok());
    }
  }

  private void start(Operation operation) throws Refusal {
    operation.start(admission);
  }

  /** Counts an HTTP request that the transport has refused. */
  public void requestRefused(RefusalReason reason, @Nullable Limit limit) {
    context.diagnostics.requestRefused(reason, limit);
  }

  /** Returns the open sessions. */
  public List<Session> sessions() {
    return lock.call(sessions::all);
  }

  /**
   * Refuses new work, lets accepted work finish, and then closes each connection once its output is
   * written. The result completes when nothing is left.
   */
  public CompletableFuture<@Nullable Void> shutdown() {
    lock.run(
        () -> {
          stopping = true;
          context.sweeper.stop(this::continueShutdown);
          continueShutdown();
        });
    return stopped;
  }

  /**
   * Refuses new work and drops every connection. Storage calls that have begun still finish, and no
   * other begins.
   */
  public void shutdownNow() {
    lock.run(
        () -> {
          stopping = true;
          context.sweeper.stop(this::continueShutdown);
          context.storage.stop();
          sessions.all().forEach(session -> session.close(CloseReason.SHUTDOWN));
          completeShutdown();
        });
  }

  public boolean isStopping() {
    return stopping;
  }

  /** Has the server's memory follow what others leave of that heap, until the result is run. */
  public Runnable drawOn(SharedHeap heap) {
    return memory.drawOn(heap);
  }

  /** Returns the budget that the transports charge for HTTP headers. */
  public Budget headerBudget() {
    return context.budgets.get(Limit.HEADER_BYTES);
  }

  public Map<Limit, Usage> usage() {
    return context.budgets.usage();
  }

  private boolean hasDrained() {
    return stopping && admission.isIdle() && context.sweeper.isIdle();
  }

  private void continueShutdown() {
    if (hasDrained()) {
      sessions.all().forEach(session -> session.closeAfterOutput(CloseReason.SHUTDOWN));
      completeShutdown();
    }
  }

  private void completeShutdown() {
    if (hasDrained() && sessions.isEmpty() && context.audit.isIdle()) {
      lock.afterUnlock(() -> stopped.complete(null));
    }
  }

  private final class SessionListener implements Sessions.Listener {
    @Override
    public void ended(Session session) {
      admission.drop(session);
      context.subscriptions.remove(session);
      transfers.end(session);
    }

    @Override
    public void closed(Session session, CloseReason reason, String explanation) {
      context.audit.connectionClosed(session, reason, explanation);
      completeShutdown();
    }
  }
}
