package io.github.ulda4j.spring.internal;

import io.github.ulda4j.postgres.PostgresOptions;
import io.github.ulda4j.postgres.PostgresStorage;
import java.sql.DatabaseMetaData;
import java.util.Optional;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.jdbc.metadata.CompositeDataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.jdbc.support.MetaDataAccessException;

/** The application's {@code DataSource}, whose pool the server must leave room in. */
record SharedDataSource(DataSource source, DataSourcePoolMetadataProvider pools) {
  private static final Logger LOG = LoggerFactory.getLogger(SharedDataSource.class);
  private static final int UPKEEP_CONNECTIONS = 2;
  private static final String OTHER_STORAGE =
      "Set ulda.postgres.url to a PostgreSQL database, or declare a StorageAdapter bean. In a test"
          + " on a port, that bean can be an InMemoryStorage.";

  static SharedDataSource of(ApplicationContext beans) {
    DataSource source = beans.getBeanProvider(DataSource.class).getIfUnique();
    if (source == null) {
      throw new SetupException(
          "ulda4j stores records in the application's DataSource, but there is none, or several and"
              + " no @Primary one.",
          OTHER_STORAGE);
    }
    return new SharedDataSource(
        source,
        new CompositeDataSourcePoolMetadataProvider(
            beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream().toList()));
  }

  PostgresStorage openStorage(UldaProperties.Postgres settings) {
    requirePostgres();
    PostgresOptions options = settings.options();
    int connections =
        poolSize().map(pool -> connectionsWithin(pool, settings)).orElse(options.connections());
    return PostgresStorage.open(source, options.withConnections(connections));
  }

  private void requirePostgres() {
    String product;
    try {
      product = JdbcUtils.extractDatabaseMetaData(source, DatabaseMetaData::getDatabaseProductName);
    } catch (MetaDataAccessException unreachable) {
      throw new IllegalStateException(
          "ulda4j cannot reach the application's database", unreachable);
    }
    if (!product.equals("PostgreSQL")) {
      throw new SetupException(
          "ulda4j stores records in PostgreSQL, but the application's DataSource is "
              + product
              + ".",
          OTHER_STORAGE);
    }
  }

  private Optional<Integer> poolSize() {
    return Optional.ofNullable(pools.getDataSourcePoolMetadata(source))
        .map(DataSourcePoolMetadata::getMax)
        .filter(size -> size > 0);
  }

  /** Unless it is told otherwise, the server leaves half of the pool to the application. */
  private static int connectionsWithin(int pool, UldaProperties.Postgres settings) {
    int wanted = settings.options().connections();
    int connections =
        settings.connections() == null
            ? Math.max(1, Math.min(wanted, pool / 2 - UPKEEP_CONNECTIONS))
            : wanted;
    int needed = connections + UPKEEP_CONNECTIONS;
    if (needed > pool) {
      throw new SetupException(
          "ulda4j needs up to "
              + needed
              + " connections, but the DataSource's pool has "
              + pool
              + ".",
          "Raise spring.datasource.hikari.maximum-pool-size, lower ulda.postgres.connections, or"
              + " give the server a pool of its own with ulda.postgres.url.");
    }
    LOG.info("The server uses up to {} of the DataSource's {} connections", needed, pool);
    return connections;
  }
}
