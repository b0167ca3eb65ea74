package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;

class DatabaseTest {
  private static final String H2 = "spring.datasource.url=jdbc:h2:mem:";
  private static final String POOL = "spring.datasource.hikari.maximum-pool-size=";

  @RegisterExtension final TestApplication application = new TestApplication();

  static class OwnStorage {
    @Bean
    StorageAdapter storage(DataSource source) {
      return PostgresStorage.open(source);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.flyway.enabled=true",
        "spring.liquibase.enabled=true",
        "spring.sql.init.mode=always"
      })
  void theApplicationsMigrationsFindAnEmptyDatabase(String tool) {
    application.start(
        tool, "spring.sql.init.schema-locations=classpath:db/migration/V1__first.sql");

    assertThat(application.database.count("first_migration WHERE saw_ulda IS NULL")).isOne();
    assertThat(application.database.count("ulda_resources")).isZero();
  }

  @Test
  void aStorageBeanOfTheApplicationsOwnWaitsForFlywayToo() {
    application.with(OwnStorage.class).start("spring.flyway.enabled=true");

    assertThat(application.database.count("first_migration WHERE saw_ulda IS NULL")).isOne();
  }

  @Test
  void flywayJoinsADatabaseThatHasOurTablesWithTheBaselineThatTheManualGives() {
    PostgresStorage.open(application.database.url()).close();

    application.start(
        "spring.flyway.enabled=true",
        "spring.flyway.baseline-on-migrate=true",
        "spring.flyway.baseline-version=0");

    assertThat(application.database.count("first_migration")).isOne();
  }

  @ParameterizedTest
  @CsvSource({"3, 1", "10, 3", "40, 10"})
  void theServerLeavesHalfOfThePoolToTheApplication(int pool, int calls) {
    application.start(POOL + pool, "spring.datasource.hikari.minimum-idle=1");

    assertThat(application.bean(PostgresStorage.class).maxConcurrency()).isEqualTo(calls);
    try (UldaClient client = application.client().connect()) {
      client.update(client.create(OwnedRecord.random()).advance());
    }
  }

  @ParameterizedTest
  @CsvSource({
    POOL + "2, 3 connections, has 2",
    "ulda.postgres.connections=9, 11 connections, has 10"
  })
  void aPoolThatIsTooSmallFailsTheStart(String property, String needed, String size) {
    assertThatThrownBy(() -> application.start(property))
        .rootCause()
        .hasMessageContainingAll(needed, size, "maximum-pool-size");
  }

  @Test
  void anotherKindOfDatabaseFailsTheStart() {
    assertThatThrownBy(() -> application.start(H2))
        .rootCause()
        .hasMessageContainingAll("DataSource is H2", "ulda.postgres.url");
  }

  @Test
  void aUrlGivesTheServerADatabaseBesideTheApplications() {
    application.start(
        H2, "ulda.postgres.url=" + application.database.url(), "ulda.postgres.connections=12");

    try (UldaClient client = application.client().connect()) {
      client.create(OwnedRecord.random());
    }
    assertThat(application.database.count("ulda_resources")).isOne();
    assertThat(application.bean(PostgresStorage.class).maxConcurrency()).isEqualTo(12);
  }
}
