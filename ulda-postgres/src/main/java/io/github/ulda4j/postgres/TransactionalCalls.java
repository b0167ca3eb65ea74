package io.github.ulda4j.postgres;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.postgres.internal.journal.PostgresJournal.InTransaction;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;

/** Passes a {@link TransactionalConsumer} to the internal packages, which must not use this one. */
record TransactionalCalls(TransactionalConsumer consumer) implements InTransaction {
  static Optional<InTransaction> of(JournalConsumer consumer) {
    return consumer instanceof TransactionalConsumer transactional
        ? Optional.of(new TransactionalCalls(transactional))
        : Optional.empty();
  }

  @Override
  public void accept(List<JournalEntry> entries, Connection connection) throws Exception {
    consumer.accept(entries, connection);
  }

  @Override
  public void missed(long count, Connection connection) throws Exception {
    consumer.missed(count, connection);
  }
}
