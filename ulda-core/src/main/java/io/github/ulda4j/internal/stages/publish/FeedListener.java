package io.github.ulda4j.internal.stages.publish;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * The server's side of a {@link ChangeFeed}. News of resources goes to the {@link ChangeOrder},
 * under the lock. Revocations go straight to the transport, since they have no place in that order.
 */
public final class FeedListener implements ChangeFeed.Listener {
  private final PipelineLock lock;
  private final ChangeOrder order;
  private final Budgets budgets;
  private final Runnable onExpired;
  private volatile Consumer<Predicate<Session>> onRevoked = matches -> {};

  public FeedListener(PipelineLock lock, ChangeOrder order, Budgets budgets, Runnable onExpired) {
    this.onExpired = onExpired;
    this.lock = lock;
    this.order = order;
    this.budgets = budgets;
  }

  /** Names what drops the sessions that match. Call it before the feed is opened. */
  public void onRevoked(Consumer<Predicate<Session>> disconnect) {
    onRevoked = disconnect;
  }

  @Override
  public long[] watched(long[] ids) {
    return lock.call(() -> order.watched(ids));
  }

  @Override
  public void committed(List<Change> batch) {
    lock.run(() -> order.committed(batch));
  }

  @Override
  public void lost() {
    lock.run(order::lost);
  }

  @Override
  public void reassigned(long[] ids) {
    lock.run(() -> order.reassigned(ids));
  }

  @Override
  public void revoked(String name) {
    onRevoked.accept(session -> session.actsAs(name));
  }

  @Override
  public void revocationsLost() {
    onRevoked.accept(session -> session.principal() != null);
  }

  @Override
  public void recordsExpired() {
    lock.run(onExpired);
  }

  /** A command reserves its subscriptions before it calls storage, so the budget counts it too. */
  @Override
  public boolean hasWatchers() {
    return lock.call(() -> budgets.get(Limit.SUBSCRIPTIONS).used() > 0);
  }

  @Override
  public boolean hasConnections() {
    return lock.call(() -> budgets.get(Limit.CONNECTIONS).used() > 0);
  }

  @Override
  public boolean hasPendingDeletion() {
    return lock.call(order::hasPendingDeletion);
  }
}
