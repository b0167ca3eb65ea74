package io.github.ulda4j.postgres;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.ChangeFeedContract;
import io.github.ulda4j.testkit.ExpiryStorageContract;
import io.github.ulda4j.testkit.JournalStorageContract;
import io.github.ulda4j.testkit.OwnershipStorageContract;
import io.github.ulda4j.testkit.Severable;
import io.github.ulda4j.testkit.StorageAdapterContract;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;

/** The testkit's rules, for a URL and for a host's pool with the least convenient defaults. */
class ContractTest {
  private static TestDatabase database;
  private static HikariDataSource pool;

  @BeforeAll
  static void createDatabase() {
    database = TestDatabase.create();
    pool = new HikariDataSource();
    pool.setDataSource(database.dataSource());
    pool.setMaximumPoolSize(4);
    pool.setAutoCommit(false);
    pool.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
  }

  @AfterAll
  static void dropDatabase() {
    pool.close();
    database.close();
  }

  @Nested
  class StorageOnAUrl extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(database.url());
    }
  }

  @Nested
  class FeedOnAUrl extends ChangeFeedContract {
    @AutoClose private final TcpProxy link = new TcpProxy(database.address());

    @Override
    protected Severable openSeverableStorage() {
      PostgresStorage storage =
          PostgresStorage.open(
              database.urlVia(link.port()),
              Fixtures.DEFAULTS.withFeedTimeout(Duration.ofSeconds(2)));
      return new Severable() {
        @Override
        public StorageAdapter storage() {
          return storage;
        }

        @Override
        public void sever() {
          link.refuse();
        }

        /** The severed server's lease is the shortest. */
        @Override
        public void forgetMissed() {
          database.execute(
              "DELETE FROM ulda_members WHERE expires_at < clock_timestamp() + interval '6 s'");
        }

        @Override
        public void restore() {
          link.heal();
        }
      };
    }

    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(database.url());
    }
  }

  @Nested
  class OwnershipOnAUrl extends OwnershipStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(database.url());
    }
  }

  @Nested
  class OwnershipOnAHostsPool extends OwnershipStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(pool);
    }
  }

  @Nested
  class ExpiryOnAUrl extends ExpiryStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return withoutLifetimes(PostgresStorage.open(database.url()));
    }
  }

  @Nested
  class ExpiryOnAHostsPool extends ExpiryStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return withoutLifetimes(PostgresStorage.open(pool));
    }
  }

  private static StorageAdapter withoutLifetimes(PostgresStorage storage) {
    database.execute(
        "UPDATE ulda_resources SET expires_millis = NULL, expiry_check = NULL WHERE expiry_check >= 0");
    return storage;
  }

  @Nested
  class JournalOnAUrl extends JournalStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(database.url());
    }
  }

  @Nested
  class JournalOnAHostsPool extends JournalStorageContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(pool);
    }
  }

  @Nested
  class StorageOnAHostsPool extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(pool);
    }
  }

  @Nested
  class FeedOnAHostsPool extends ChangeFeedContract {
    @Override
    protected StorageAdapter openStorage() {
      return PostgresStorage.open(pool);
    }
  }
}
