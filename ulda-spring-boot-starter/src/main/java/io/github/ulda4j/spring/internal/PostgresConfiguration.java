package io.github.ulda4j.spring.internal;

import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.storage.StorageAdapter;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Stores records in PostgreSQL, unless the application has a storage bean. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnMissingBean(StorageAdapter.class)
class PostgresConfiguration {
  @Bean
  PostgresStorage uldaStorage(UldaProperties properties, ApplicationContext beans) {
    UldaProperties.Postgres postgres = properties.postgres();
    return postgres.url() == null
        ? SharedDataSource.of(beans).openStorage(postgres)
        : PostgresStorage.open(postgres.url(), postgres.options());
  }
}
