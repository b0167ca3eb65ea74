package io.github.ulda4j.spring.internal;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.postgres.TransactionalConsumer;
import java.sql.Connection;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Makes a delivery's transaction Spring's current one for the application's {@code DataSource}.
 * Otherwise a {@code JdbcClient} in the consumer would commit apart, and count twice after a crash.
 */
record JoinedConsumer(TransactionalConsumer bean, DataSource source)
    implements TransactionalConsumer {
  private interface Call {
    void run() throws Exception;
  }

  @Override
  public void accept(List<JournalEntry> entries, Connection connection) throws Exception {
    within(connection, () -> bean.accept(entries, connection));
  }

  @Override
  public void missed(long count, Connection connection) throws Exception {
    within(connection, () -> bean.missed(count, connection));
  }

  @Override
  public long maxLag() {
    return bean.maxLag();
  }

  private void within(Connection connection, Call call) throws Exception {
    ConnectionHolder transaction = new ConnectionHolder(connection, true);
    TransactionSynchronizationManager.bindResource(source, transaction);
    try {
      call.run();
    } finally {
      TransactionSynchronizationManager.unbindResource(source);
    }
    if (transaction.isRollbackOnly()) {
      throw new UnexpectedRollbackException("the consumer marked its transaction rollback-only");
    }
  }
}
