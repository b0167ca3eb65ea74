package io.github.ulda4j.postgres.internal.connection;

import io.github.ulda4j.storage.StorageException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Runs each call on a borrowed connection, ends it at its deadline, and says how it failed. */
public final class Database implements AutoCloseable {
  /** Work with no result. */
  public interface Action {
    void run(Lease lease) throws SQLException;
  }

  private final Connections connections;
  private final Duration timeout;
  private final Threads threads;
  private final Set<Lease> leases = ConcurrentHashMap.newKeySet();
  private final Future<?> watchdog;
  private volatile SchemaBinding binding = SchemaBinding.UNKNOWN;
  private volatile boolean closed;

  public Database(Connections connections, Duration timeout, Threads threads) {
    this.connections = connections;
    this.timeout = timeout;
    this.threads = threads;
    // One periodic look is cheaper than a timer for every call.
    watchdog = threads.every(timeout.dividedBy(20), this::abortOverdue);
  }

  public void bindSchema(@Nullable String searchPath) {
    binding = call(lease -> SchemaBinding.discover(lease, searchPath));
  }

  public SchemaBinding binding() {
    return binding;
  }

  /** See {@link Connections#addOne}. */
  public void addConnection() {
    connections.addOne();
  }

  public void run(Action action) {
    run(timeout, action);
  }

  public void run(Duration limit, Action action) {
    call(
        limit,
        lease -> {
          action.run(lease);
          return true;
        });
  }

  public <T> T call(Lease.Work<T> work) {
    return call(timeout, work);
  }

  public <T> T call(Duration limit, Lease.Work<T> work) {
    Lease lease = borrow(limit);
    leases.add(lease);
    // After an unforeseen exception the driver may be in the middle of a message, so the connection
    // is kept only when it is known to be sound.
    boolean reusable = false;
    try {
      lease.begin();
      T result = work.run(lease);
      reusable = true;
      return result;
    } catch (SQLException e) {
      StorageException failure = lease.explain(e);
      // A read-only host counts as broken: only new connections can find the new primary.
      reusable = failure.kind() == StorageException.Kind.ROLLED_BACK;
      if (!reusable) {
        connections.suspectAll();
      }
      throw failure;
    } catch (StorageException | HostFailure e) {
      // Our own code throws these between two statements, so the connection is sound.
      reusable = true;
      throw e;
    } finally {
      if (!reusable) {
        lease.abort();
      }
      lease.release();
      leases.remove(lease);
    }
  }

  @Override
  public void close() {
    closed = true;
    watchdog.cancel(false);
    leases.forEach(Lease::abort);
    connections.close();
  }

  private Lease borrow(Duration limit) {
    if (closed) {
      throw StorageException.unavailable("the PostgreSQL storage is closed");
    }
    try {
      return new Lease(connections.borrow(), binding, limit);
    } catch (SQLException e) {
      throw StorageException.unavailable("cannot connect to PostgreSQL: " + Failures.describe(e));
    }
  }

  private void abortOverdue() {
    for (Lease lease : List.copyOf(leases)) {
      if (lease.isOverdue() && leases.remove(lease)) {
        threads.execute(lease::abort);
      }
    }
  }
}
