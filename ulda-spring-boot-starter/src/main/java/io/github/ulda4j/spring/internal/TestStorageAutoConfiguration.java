package io.github.ulda4j.spring.internal;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Keeps records in memory in an application's test that runs no server. The test needs no database,
 * and cannot erase records in the one that the application's properties name.
 */
@AutoConfiguration(before = {UldaAutoConfiguration.class, DisabledAutoConfiguration.class})
@ConditionalOnBean(TestWithoutServer.class)
@ConditionalOnMissingBean(UldaServer.class)
public final class TestStorageAutoConfiguration {
  /** The driver refuses this URL without connecting anywhere, and the error quotes it. */
  private static final String NO_DATABASE = "jdbc:postgresql://spring.datasource.url is not set";

  TestStorageAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean(StorageAdapter.class)
  InMemoryStorage uldaStorage() {
    return new InMemoryStorage();
  }

  @Bean
  @ConditionalOnMissingBean
  Administration uldaAdministration(StorageAdapter storage) {
    return Administration.of(storage);
  }

  /**
   * The starter brings Spring Boot's JDBC starter, which fails the start if it has neither a URL
   * nor an embedded database. With a default URL, only a test that uses the database fails.
   */
  @Bean
  @ConditionalOnClass(name = "org.springframework.jdbc.core.JdbcTemplate")
  static BeanFactoryPostProcessor uldaDefaultDatabaseUrl(ConfigurableEnvironment environment) {
    return beans -> {
      if (EmbeddedDatabaseConnection.get(beans.getBeanClassLoader())
          == EmbeddedDatabaseConnection.NONE) {
        environment
            .getPropertySources()
            .addLast(new MapPropertySource("ulda", Map.of("spring.datasource.url", NO_DATABASE)));
      }
    };
  }
}
