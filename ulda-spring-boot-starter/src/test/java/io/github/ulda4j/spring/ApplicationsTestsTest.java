package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.NONE;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import io.github.ulda4j.Quota;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.postgres.TransactionalConsumer;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.TestPropertySource;

/** Each nested class is a test as an application would write it. */
class ApplicationsTestsTest {
  record Accounts(Administration records) {
    long close(String name) {
      return records.erase(name);
    }
  }

  @EnableAutoConfiguration
  @Import(Accounts.class)
  static class Application {}

  /** Other tests need Tomcat on the class path, and Spring Boot would prefer it to Jetty. */
  static class WithoutTomcat implements ApplicationContextInitializer<GenericApplicationContext> {
    @Override
    public void initialize(GenericApplicationContext context) {
      context.setClassLoader(new FilteredClassLoader("org.apache.catalina"));
    }
  }

  @DirtiesContext
  @ContextConfiguration(initializers = WithoutTomcat.class)
  @TestPropertySource(
      properties = {
        "server.address=127.0.0.1",
        "spring.main.banner-mode=off",
        "logging.level.root=warn",
        "spring.flyway.enabled=false",
        "spring.liquibase.enabled=false"
      })
  abstract static class ErasingTest {
    @Autowired Accounts accounts;
    @Autowired StorageAdapter storage;

    @Test
    void aBeanErasesTheRecordsThatTheTestStored() throws Exception {
      storage.create(List.of(recordOf("ann"), recordOf("ann"), recordOf("bob")));

      assertThat(accounts.close("ann")).isEqualTo(2);
      assertThat(accounts.records().usage("ann").records()).isZero();
      assertThat(accounts.records().usage("bob").records()).isOne();
    }

    private static NewResource recordOf(String owner) {
      return new NewResource(new byte[] {1}, new byte[] {2}, owner, Quota.UNLIMITED);
    }
  }

  @Nested
  @SpringBootTest(classes = Application.class)
  class Plain extends ErasingTest {
    @Test
    void theServerCanBeInjectedButDoesNotRun(@Autowired UldaServer server) {
      assertThat(server.isReady()).isFalse();
    }

    @Test
    void theApplicationKeepsItsEmbeddedDatabase(@Autowired JdbcTemplate database) {
      assertThat(database.queryForObject("SELECT H2VERSION()", String.class)).isNotEmpty();
    }

    @Nested
    class Inside {
      @Test
      void aNestedTestHasTheSameStorage(@Autowired StorageAdapter own) {
        assertThat(own).isSameAs(storage);
      }
    }
  }

  static class Billing {
    @Bean
    TransactionalConsumer billing() {
      return (entries, connection) -> {};
    }
  }

  @Nested
  @SpringBootTest(
      classes = {Application.class, Billing.class},
      properties = {"ulda.ownership=true", "ulda.quota.bytes=1MB"})
  class WithAPluginThatNeedsPostgres extends ErasingTest {}

  @Nested
  @SpringBootTest(classes = Application.class, webEnvironment = NONE)
  class NotWeb extends ErasingTest {}

  @Nested
  @SpringBootTest(classes = Application.class, properties = "ulda.enabled=false")
  class Disabled extends ErasingTest {}

  @Nested
  @SpringBootTest(
      classes = Application.class,
      webEnvironment = RANDOM_PORT,
      properties = "ulda.enabled=false")
  class DisabledOnAPort extends ErasingTest {}

  static class Postgres {
    @Bean
    TestDatabase database() {
      return TestDatabase.create();
    }

    @Bean
    DataSource dataSource(TestDatabase database) {
      return database.dataSource();
    }
  }

  @Nested
  @SpringBootTest(classes = {Application.class, Postgres.class})
  class BesidePostgres extends ErasingTest {
    @Test
    void theDatabaseIsLeftAlone(@Autowired TestDatabase database) {
      assertThat(database.query("SELECT to_regclass('ulda_resources')")).isNull();
    }
  }

  static class OwnStorage {
    @Bean
    PostgresStorage storage(DataSource dataSource) {
      return PostgresStorage.open(dataSource);
    }
  }

  @Nested
  @SpringBootTest(classes = {Application.class, Postgres.class, OwnStorage.class})
  class WithAStorageBean extends ErasingTest {
    @Test
    void thatBeanHoldsTheRecords() {
      assertThat(storage).isInstanceOf(PostgresStorage.class);
    }
  }

  @Nested
  @SpringBootTest(
      classes = {Application.class, Postgres.class},
      webEnvironment = RANDOM_PORT)
  class OnAPort extends ErasingTest {
    @Test
    void theServerRunsOnTheDatabase(@Autowired UldaServer server) {
      assertThat(storage).isInstanceOf(PostgresStorage.class);
      assertThat(server.isReady()).isTrue();
    }
  }
}
