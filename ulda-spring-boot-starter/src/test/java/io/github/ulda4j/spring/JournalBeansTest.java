package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.postgres.TransactionalConsumer;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

class JournalBeansTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  static class Consumers {
    final AtomicInteger calls = new AtomicInteger();
    final AtomicInteger indexed = new AtomicInteger();

    /** Its first call throws after writing, and its second asks Spring for a rollback. */
    @Bean
    TransactionalConsumer billing(JdbcClient jdbc, TransactionTemplate transactions) {
      return (entries, connection) -> {
        int call = calls.incrementAndGet();
        jdbc.sql("INSERT INTO bills VALUES (?)").param(entries.get(0).size()).update();
        transactions.executeWithoutResult(
            transaction -> {
              jdbc.sql("INSERT INTO bills VALUES (100)").update();
              if (call == 2) {
                transaction.setRollbackOnly();
              }
            });
        if (call == 1) {
          throw new IllegalStateException("after its writes");
        }
      };
    }

    @Bean
    JournalConsumer index() {
      return entries -> indexed.addAndGet(entries.size());
    }
  }

  @Test
  void eachBeanIsAConsumerAndSpringsJdbcCommitsWithThePositionOrNotAtAll() {
    application.database.execute("CREATE TABLE bills (bytes bigint)");
    application.with(Consumers.class).start();
    Administration administration = application.context().getBean(Administration.class);

    try (UldaClient client = application.client().connect()) {
      client.create(OwnedRecord.random(7));
    }

    await().until(() -> administration.journal().lags().equals(Map.of("billing", 0L, "index", 0L)));
    Consumers consumers = application.context().getBean(Consumers.class);
    assertThat(consumers.calls).hasValue(3);
    assertThat(consumers.indexed).hasValue(1);
    assertThat(application.database.query("SELECT sum(bytes) FROM bills")).isEqualTo("107");
  }
}
