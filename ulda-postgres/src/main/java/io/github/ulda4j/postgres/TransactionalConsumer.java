package io.github.ulda4j.postgres;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.storage.StorageException;
import java.sql.Connection;
import java.util.List;

/**
 * A journal consumer that writes to the database of the {@link PostgresStorage}, in the transaction
 * that moves its position. So each entry takes effect exactly once, whatever crashes.
 *
 * <p>The transaction is {@code READ COMMITTED}. It commits if the call returns, and is undone if
 * the call throws, or sends no statement for {@link PostgresOptions#timeout()}. The connection
 * refuses to commit or roll back, and must not be kept. It is one of the host's {@code DataSource},
 * or of the storage's own pool, where the URL's {@code currentSchema} does not set its search path.
 */
@FunctionalInterface
@SuppressWarnings("FunctionalInterfaceMethodChanged") // The two lambdas differ in their parameters.
public interface TransactionalConsumer extends JournalConsumer {
  /** Does what {@link JournalConsumer#accept} does, and writes only through this connection. */
  void accept(List<JournalEntry> entries, Connection connection) throws Exception;

  /** Fails, because only other storage than PostgreSQL calls it. */
  @Override
  default void accept(List<JournalEntry> entries) {
    throw StorageException.unavailable("a TransactionalConsumer needs PostgresStorage");
  }

  /** Reports a gap in the transaction that passes it. The default calls {@link #missed(long)}. */
  default void missed(long count, Connection connection) throws Exception {
    missed(count);
  }
}
