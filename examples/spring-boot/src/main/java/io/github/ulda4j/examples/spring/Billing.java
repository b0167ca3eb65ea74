package io.github.ulda4j.examples.spring;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.postgres.TransactionalConsumer;
import java.sql.Connection;
import java.sql.Timestamp;
import java.util.List;
import java.util.Locale;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Copies the journal into the ledger. The starter makes the {@code JdbcClient} join the transaction
 * that moves this consumer's position, so each entry is counted exactly once.
 */
@Component("billing") // The position is stored under this name.
class Billing implements TransactionalConsumer {
  private final JdbcClient jdbc;

  Billing(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  @Override
  public void accept(List<JournalEntry> entries, Connection connection) {
    for (JournalEntry entry : entries) {
      // An owner that is no tenant gets no row. Failing on it would stop all billing.
      jdbc.sql(
              """
              INSERT INTO ledger (tenant, member, action, record, version, size, previous_size, time)
              SELECT id, ?, ?, ?, ?, ?, ?, ? FROM tenants WHERE id = ?\
              """)
          .param(entry.principal())
          .param(entry.action().name().toLowerCase(Locale.ROOT))
          .params(entry.id(), entry.version(), entry.size(), entry.previousSize())
          .param(Timestamp.from(entry.time()))
          .param(entry.owner())
          .update();
    }
  }
}
