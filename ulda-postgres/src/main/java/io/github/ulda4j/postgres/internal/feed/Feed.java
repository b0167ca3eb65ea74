package io.github.ulda4j.postgres.internal.feed;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.Threads;
import io.github.ulda4j.postgres.internal.write.Fence;
import io.github.ulda4j.postgres.internal.write.Writes;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the {@link ChangeLog} as closely as this server's clients need.
 *
 * <ul>
 *   <li>With watchers, it polls many times a second, and the other servers log their commits.
 *   <li>With connections but no watcher, it needs only revocations, which come with each renewal of
 *       its lease. Nobody logs a commit for it.
 *   <li>After a while without a connection, it gives up its lease and sends nothing.
 * </ul>
 *
 * <p>There is no LISTEN. PgBouncer silently drops it, so polling has to be quick enough on its own.
 * Without it, writers also pay for no NOTIFY, and no connection is held between polls.
 */
public final class Feed implements ChangeFeed, Writes.Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
  private static final Duration BUSY_PAUSE = Duration.ofMillis(5);
  private static final Duration QUIET_PAUSE = Duration.ofMillis(100);
  private static final Duration UNWATCHED_PAUSE = Duration.ofSeconds(1);

  /** The pause between polls is the time since a watched record last changed, divided by this. */
  private static final int QUIET_PER_PAUSE = 100;

  /** How long each step of closing may wait for a database that hangs. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final Database database;
  private final Settings settings;
  private final GuardedListener listener;
  private final Lag lag;
  private final Membership member;
  private final ChangeLog log;
  private final UnloggedWrites unlogged;
  private final BlockingQueue<Boolean> wakeUp = new ArrayBlockingQueue<>(1);
  private final Thread poller;
  private final Future<?> alarm;

  /** Held for each of the poller's steps, and by a call that starts the watching itself. */
  private final Lock lock = new ReentrantLock(true);

  /** Whether every commit that a call to storage does not see will be reported. */
  private volatile boolean watching;

  /** Whether the lease was lost, and the feed has yet to take a new one. */
  private boolean expelled;

  private boolean failing;
  private long lastConnectionAt = System.nanoTime();

  /** Joins the other servers, and then follows the log until it is closed. */
  public Feed(
      Database database,
      Fence fence,
      Replica replica,
      Settings settings,
      Threads threads,
      Listener server) {
    this.database = database;
    this.settings = settings;
    int lockSpace = database.binding().lockSpace();
    listener = new GuardedListener(server);
    lag = new Lag(settings, listener);
    member = new Membership(lockSpace, fence, settings, listener, lag);
    log = new ChangeLog(member, replica, listener);
    unlogged = new UnloggedWrites(lockSpace);
    database.run(member::join);
    lag.caughtUpTo(System.nanoTime());
    prepareForWatchers();
    alarm = threads.every(settings.upkeepInterval(), lag::reportIfTooLong);
    poller = threads.newThread(this::followUntilClosed);
    poller.start();
  }

  public boolean isOpen() {
    return !listener.isClosed();
  }

  /** Returns whether its renewals sweep the log, which they do while it has no watchers. */
  public boolean sweepsByItself() {
    return member.hasJoined() && !watching;
  }

  /** Returns whether the server publishes all of these batches by itself. */
  public boolean areOwn(List<List<Mutation>> batches) {
    return batches.stream().allMatch(listener::isOwn);
  }

  /**
   * Precedes each call to storage that may begin a watch. If that would be the server's first, this
   * has the other servers log their commits again.
   *
   * @throws StorageException that the storage is unavailable, since the call has not begun
   */
  public void prepareForWatchers() {
    if (watching || !listener.hasWatchers()) {
      return;
    }
    if (!Threads.tryLock(lock, settings.waitTimeout())) {
      throw StorageException.unavailable("PostgreSQL did not answer the change feed in time");
    }
    try {
      if (!watching && !database.call(this::startWatching)) {
        throw StorageException.unavailable("this server has lost its lease, and joins again");
      }
    } catch (StorageException e) {
      throw StorageException.unavailable(String.valueOf(e.getMessage()));
    } finally {
      lock.unlock();
      catchUp();
    }
  }

  @Override
  public String position() {
    return member.position().snapshot();
  }

  @Override
  public void reportEarly(long[] reassigned) {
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
    poller.interrupt();
    Threads.join(poller, GRACE);
    try {
      member.leave(database, GRACE);
    } catch (StorageException e) {
      LOG.info("The other servers will drop this one when it stays silent: {}", e.getMessage());
    }
  }

  private void followUntilClosed() {
    try {
      while (isOpen()) {
        wakeUp.poll(attemptStep().toNanos(), NANOSECONDS);
        if (failing) {
          // Waiting commands must not turn retries into a busy loop.
          NANOSECONDS.sleep(QUIET_PAUSE.toNanos());
        }
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns how long to pause. */
  private Duration attemptStep() {
    lock.lock();
    try {
      Duration pause = step();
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
    } finally {
      lock.unlock();
    }
  }

  private Duration step() {
    long start = System.nanoTime();
    if (listener.hasConnections()) {
      lastConnectionAt = start;
    }
    // This limit leaves time to replace a dead connection before the watchers have to go.
    Duration limit = settings.feedTimeout().dividedBy(2);
    if (watching) {
      return database.call(limit, this::poll);
    }
    if (listener.hasWatchers()) {
      database.call(limit, this::startWatching);
      return Duration.ZERO;
    }
    if (start - lastConnectionAt < settings.patience().toNanos()) {
      return database.call(limit, this::hearRevocations);
    }
    member.leave(database, limit);
    expelled = false;
    lag.caughtUpTo(start);
    return QUIET_PAUSE;
  }

  private Duration poll(Lease lease) throws SQLException {
    long start = System.nanoTime();
    if (unlogged.haveEndedLate(lease)) {
      LOG.warn("A slow write began before this server had watchers, so they are disconnected");
      listener.lost();
    }
    ChangeLog.Slice slice = log.reportNext(lease, member.position()).orElse(null);
    if (slice == null) {
      return expel(lease);
    }
    member.moveTo(slice.end());
    lag.caughtUpTo(start - slice.behind().toNanos());
    if (member.isRenewalDue()) {
      stopWatchingIfUnwatched();
      if (!member.renew(lease, watching)) {
        return expel(lease);
      }
    }
    return slice.behind().isZero() ? pauseBetweenPolls() : Duration.ZERO;
  }

  private Duration pauseBetweenPolls() {
    Duration pause = log.sinceWatchedChange().dividedBy(QUIET_PER_PAUSE);
    return Collections.min(List.of(QUIET_PAUSE, Collections.max(List.of(BUSY_PAUSE, pause))));
  }

  private Duration hearRevocations(Lease lease) throws SQLException {
    long start = System.nanoTime();
    joinIfAbsent(lease);
    if (!member.renewAndSkip(lease, false)) {
      return expel(lease);
    }
    endGap(start);
    return Collections.min(List.of(UNWATCHED_PAUSE, settings.upkeepInterval()));
  }

  /**
   * Returns false if the lease was lost. What the log holds so far is skipped, because every
   * watcher will read after it.
   */
  private boolean startWatching(Lease lease) throws SQLException {
    long start = System.nanoTime();
    joinIfAbsent(lease);
    if (member.renewAndSkip(lease, true)) {
      unlogged.await(lease);
      if (member.renewAndSkip(lease, true)) {
        endGap(start);
        watching = true;
        return true;
      }
    }
    expel(lease);
    return false;
  }

  private void stopWatchingIfUnwatched() {
    if (!listener.hasWatchers()) {
      // A command may begin a watch just now. Either it sees the flag cleared and starts the
      // watching again, or the second look sees that command.
      watching = false;
      watching = listener.hasWatchers();
    }
  }

  private void joinIfAbsent(Lease lease) throws SQLException {
    if (expelled || !member.hasJoined()) {
      boolean missedRevocation = member.join(lease);
      if (expelled || missedRevocation) {
        lag.dropLogins();
      }
    }
  }

  /**
   * Notes that the feed is current again. If it was expelled, this reports the loss a second time,
   * because a create that was under way at the first report may have begun a watch since.
   */
  private void endGap(long currentAsOf) {
    if (expelled) {
      listener.lost();
      expelled = false;
    }
    lag.caughtUpTo(currentAsOf);
  }

  private Duration expel(Lease lease) throws SQLException {
    watching = false;
    expelled = true;
    listener.lost();
    LOG.error(
        "{}, so this server joins again, and disconnects its watchers and principals",
        member.wasSetBack(lease)
            ? "PostgreSQL has failed over or been restored, and may have lost commits"
            : "This server's lease has ended, or PostgreSQL was restored to before it began");
    return Duration.ZERO;
  }
}
