package io.github.ulda4j.postgres.internal.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;

/**
 * Borrows from the host's data source. That may block without limit, so another thread calls it.
 */
public record HostConnections(DataSource source, Duration timeout, Threads threads)
    implements Connections {
  @Override
  public Connection borrow() throws SQLException {
    CompletableFuture<Connection> result = new CompletableFuture<>();
    Future<?> request = threads.submit(() -> connect(result));
    try {
      return result.get(timeout.toNanos(), NANOSECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof SQLException cause ? cause : Failures.noConnection();
    } catch (InterruptedException | TimeoutException e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      if (!result.cancel(false) && !result.isCompletedExceptionally()) {
        return result.join();
      }
      request.cancel(true);
      throw Failures.noConnection();
    }
  }

  private void connect(CompletableFuture<Connection> result) {
    try {
      Connection connection = source.getConnection();
      if (!result.complete(connection)) {
        connection.close();
      }
    } catch (SQLException | RuntimeException e) {
      result.completeExceptionally(e);
    }
  }
}
