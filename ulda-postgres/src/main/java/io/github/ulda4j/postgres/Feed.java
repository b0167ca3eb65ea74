package io.github.ulda4j.postgres;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls this server's {@link Inbox}, and reports a loss when it cannot.
 *
 * <p>There is no LISTEN. PgBouncer silently drops it, so polling has to be quick enough on its own;
 * and without it writers pay for no NOTIFY, and no connection is held between polls.
 */
final class Feed implements ChangeFeed {
  private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
  private static final Duration BUSY_PAUSE = Duration.ofMillis(10);
  private static final Duration IDLE_PAUSE = Duration.ofMillis(100);

  /** How long each step of closing may wait for a database that hangs. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final Database database;
  private final Membership membership;
  private final Replica replica;
  private final PostgresOptions options;
  private final GuardedListener listener;
  private final MutedRecords muted;
  private final BlockingQueue<Boolean> wakeUp = new ArrayBlockingQueue<>(1);
  private final Thread poller;
  private final Future<?> alarm;
  private final Future<?> tidying;

  /** Everything committed before this moment has been reported, or given up with lost(). */
  private volatile long currentAsOf = System.nanoTime();

  /** When every principal last had to log in again, or else when the feed began. */
  private volatile long loginsDroppedAt = System.nanoTime();

  private boolean expelled;
  private boolean failing;

  private Feed(
      Database database,
      Membership membership,
      Replica replica,
      PostgresOptions options,
      Threads threads,
      Listener listener) {
    this.database = database;
    this.membership = membership;
    this.replica = replica;
    this.options = options;
    this.listener = new GuardedListener(listener);
    muted = new MutedRecords(database, membership, this.listener, options);
    poller = threads.newThread(this::pollUntilClosed);
    alarm = threads.every(options.upkeepInterval(), this::reportIfBehind);
    tidying = threads.every(options.feedTimeout(), () -> threads.execute(muted::makeRoom));
  }

  static Feed open(
      Database database,
      Fence fence,
      Replica replica,
      PostgresOptions options,
      Threads threads,
      Listener listener) {
    Membership membership = new Membership(database, fence, options);
    membership.join();
    Feed feed = new Feed(database, membership, replica, options, threads, listener);
    fence.unmuteWith(feed.muted);
    feed.poller.start();
    return feed;
  }

  boolean isOpen() {
    return !listener.isClosed();
  }

  /** Returns whether the server publishes all of these batches by itself. */
  boolean areOwn(List<List<Mutation>> batches) {
    return batches.stream().allMatch(listener::isOwn);
  }

  /**
   * Reports a reassignment that is still in the inbox, because this server is about to publish a
   * later commit of its own. The former owner's watchers must not get that.
   */
  void reportEarly(long[] reassigned) {
    listener.reassigned(reassigned);
  }

  @Override
  public void catchUp() {
    wakeUp.offer(true);
  }

  @Override
  public void close() {
    if (!listener.close()) {
      return;
    }
    alarm.cancel(false);
    tidying.cancel(false);
    poller.interrupt();
    Threads.join(poller, GRACE);
    try {
      membership.leave(GRACE);
    } catch (StorageException e) {
      LOG.info("The other servers will drop this one when it stays silent: {}", e.getMessage());
    }
  }

  private void pollUntilClosed() {
    try {
      while (isOpen()) {
        wakeUp.poll(attempt().toNanos(), NANOSECONDS);
        if (failing) {
          // Waiting commands must not turn retries into a busy loop.
          NANOSECONDS.sleep(IDLE_PAUSE.toNanos());
        }
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  /** Polls once, and returns how long to pause. */
  private Duration attempt() {
    try {
      Duration pause = poll();
      if (failing) {
        LOG.info("The change feed works again");
      }
      failing = false;
      return pause;
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!failing && isOpen()) {
        LOG.warn("The change feed failed, and keeps trying: {}", Failures.summarize(e));
      }
      failing = true;
      return Duration.ZERO;
    }
  }

  private Duration poll() {
    if (expelled) {
      listener.lost();
      membership.join();
      muted.forget();
      listener.lost();
      dropLogins();
      expelled = false;
    }
    long start = System.nanoTime();
    Inbox.Status status =
        call(
            lease -> {
              membership.renewIfDue(lease);
              return Inbox.deliver(lease, membership, replica, muted, listener);
            });
    return switch (status) {
      case EXPELLED -> {
        expelled = true;
        listener.lost();
        LOG.error(
            "{}, so this server joins again, and disconnects its watchers and principals",
            call(membership::historyChanged)
                ? "PostgreSQL has failed over or been restored, and may have lost commits"
                : "This server's lease has ended, or PostgreSQL was restored to before it began");
        yield Duration.ZERO;
      }
      case BEHIND -> {
        measureLag();
        yield Duration.ZERO;
      }
      case CURRENT, ALONE -> {
        currentAsOf = start;
        yield status == Inbox.Status.ALONE ? IDLE_PAUSE : BUSY_PAUSE;
      }
    };
  }

  /** A busy feed may never see its inbox empty, and yet be only a moment behind. */
  private void measureLag() {
    long asked = System.nanoTime();
    call(lease -> Inbox.lag(lease, membership))
        .map(lag -> asked - lag.toNanos())
        // A commit is logged before it ends, so a slow one can look older than it is.
        .filter(moment -> moment - currentAsOf > 0)
        .ifPresent(moment -> currentAsOf = moment);
  }

  /** The limit leaves time to replace a dead connection before the watchers have to go. */
  private <T> T call(Lease.Work<T> work) {
    return database.call(options.feedTimeout().dividedBy(2), work);
  }

  /**
   * A revocation waits in the inbox for as long as the lease lasts. So logins are dropped only once
   * in that time, which also spares the host's login a storm of reconnects during an outage.
   */
  private void reportIfBehind() {
    if (hasPassed(options.feedTimeout(), currentAsOf)) {
      listener.lost();
    }
    if (hasPassed(options.patience(), currentAsOf)
        && hasPassed(options.patience(), loginsDroppedAt)) {
      dropLogins();
    }
  }

  private void dropLogins() {
    loginsDroppedAt = System.nanoTime();
    listener.revocationsLost();
  }

  private static boolean hasPassed(Duration time, long since) {
    return System.nanoTime() - since > time.toNanos();
  }
}
