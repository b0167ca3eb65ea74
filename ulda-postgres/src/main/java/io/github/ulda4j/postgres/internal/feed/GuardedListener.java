package io.github.ulda4j.postgres.internal.feed;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports to a listener from one thread at a time, and not at all once it is closed. */
final class GuardedListener implements ChangeFeed.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(GuardedListener.class);

  private final ChangeFeed.Listener listener;
  private volatile boolean closed;

  GuardedListener(ChangeFeed.Listener listener) {
    this.listener = listener;
  }

  @Override
  public synchronized long[] watched(long[] ids) {
    return closed ? new long[0] : listener.watched(ids);
  }

  @Override
  public synchronized void committed(List<Change> batch) {
    if (!closed) {
      listener.committed(batch);
    }
  }

  @Override
  public void lost() {
    reportLoss(listener::lost);
  }

  @Override
  public void revocationsLost() {
    reportLoss(listener::revocationsLost);
  }

  /** Catches the listener's exception, which would cancel the timer that reports the loss. */
  private synchronized void reportLoss(Runnable report) {
    try {
      if (!closed) {
        report.run();
      }
    } catch (RuntimeException e) {
      LOG.warn("The change feed's listener threw {}", e.getClass().getName());
    }
  }

  @Override
  public synchronized void reassigned(long[] ids) {
    if (!closed) {
      listener.reassigned(ids);
    }
  }

  @Override
  public synchronized void revoked(String principalName) {
    if (!closed) {
      listener.revoked(principalName);
    }
  }

  @Override
  public synchronized void recordsExpired() {
    if (!closed) {
      listener.recordsExpired();
    }
  }

  @Override
  public boolean isOwn(List<Mutation> batch) {
    return listener.isOwn(batch);
  }

  @Override
  public boolean hasWatchers() {
    return !closed && listener.hasWatchers();
  }

  @Override
  public boolean hasConnections() {
    return !closed && listener.hasConnections();
  }

  @Override
  public synchronized boolean hasPendingDeletion() {
    return !closed && listener.hasPendingDeletion();
  }

  boolean isClosed() {
    return closed;
  }

  /** Returns whether it was open. */
  synchronized boolean close() {
    boolean wasOpen = !closed;
    closed = true;
    return wasOpen;
  }
}
