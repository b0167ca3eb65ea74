package io.github.ulda4j.postgres.internal.connection;

import java.sql.Connection;
import java.sql.SQLException;

/** Where connections come from. */
public interface Connections extends AutoCloseable {
  /** Returns a connection within a bounded time. Closing it gives it back. */
  Connection borrow() throws SQLException;

  /** Reports that a connection broke or became read-only, so that the others are suspect too. */
  default void suspectAll() {}

  /** Allows one more connection, for a user that may hold it long. A host sizes its own pool. */
  default void addOne() {}

  @Override
  default void close() {}
}
