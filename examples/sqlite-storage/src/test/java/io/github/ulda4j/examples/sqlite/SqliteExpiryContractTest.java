package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.ExpiryStorageContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class SqliteExpiryContractTest extends ExpiryStorageContract {
  @TempDir Path directory;

  @Override
  protected StorageAdapter openStorage() {
    return SqliteStorage.open(directory);
  }
}
