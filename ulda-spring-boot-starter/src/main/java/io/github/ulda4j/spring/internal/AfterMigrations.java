package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.Set;
import org.springframework.boot.sql.init.dependency.AbstractBeansOfTypeDependsOnDatabaseInitializationDetector;

/**
 * Makes storage wait for Flyway, Liquibase and SQL scripts. Jetty starts before other beans, so our
 * tables would come first, and Flyway refuses a schema that has tables but no history.
 */
final class AfterMigrations extends AbstractBeansOfTypeDependsOnDatabaseInitializationDetector {
  @Override
  protected Set<Class<?>> getDependsOnDatabaseInitializationBeanTypes() {
    return Set.of(StorageAdapter.class, UldaServer.class);
  }
}
