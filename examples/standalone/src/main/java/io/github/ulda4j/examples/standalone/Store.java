package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.postgres.PostgresOptions;
import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The storage that the options name, not yet opened. {@code toString} describes it for the user.
 */
sealed interface Store {
  String SQLITE_FILE = "ulda.db";

  static Store chosenBy(Options options) {
    return switch (options.storageChoice()) {
      case OptionTable.MEMORY ->
          new Memory(
              options
                  .get(OptionTable.MEMORY_BYTES, text -> new InMemoryStorage(Amounts.size(text)))
                  .orElseGet(InMemoryStorage::new));
      case OptionTable.DATABASE ->
          new Postgres(
              options.get(OptionTable.DATABASE, text -> text).orElseThrow(), options.postgres());
      default -> new Sqlite(options.dataDirectory());
    };
  }

  /** Opens the storage, and creates it if need be. */
  StorageAdapter open();

  /** Opens the storage to change it, and fails if it does not exist. */
  default StorageAdapter openExisting() {
    return open();
  }

  /** Opens the storage to read it, even while a server runs, and fails if it does not exist. */
  default StorageAdapter openToRead() {
    return openExisting();
  }

  /** Opens or creates the storage for one import, and returns that import's result. */
  default long fill(Importer importer) throws IOException {
    try (StorageAdapter storage = open()) {
      return importer.importInto(storage);
    }
  }

  @FunctionalInterface
  interface Importer {
    long importInto(StorageAdapter storage) throws IOException;
  }

  record Memory(InMemoryStorage storage) implements Store {
    @Override
    public StorageAdapter open() {
      return storage;
    }

    @Override
    public String toString() {
      return "memory, which is NOT durable";
    }
  }

  record Postgres(String url, PostgresOptions options) implements Store {
    @Override
    public StorageAdapter open() {
      return PostgresStorage.open(url, options);
    }

    @Override
    public StorageAdapter openExisting() {
      return PostgresStorage.openExisting(url, options);
    }

    @Override
    public long fill(Importer importer) throws IOException {
      try (StorageAdapter storage = PostgresStorage.open(url, options.withoutUpgrade())) {
        return importer.importInto(storage);
      }
    }

    @Override
    public String toString() {
      return "PostgreSQL";
    }
  }

  record Sqlite(Path directory) implements Store {
    @Override
    public StorageAdapter open() {
      return SqliteStorage.open(directory);
    }

    @Override
    public StorageAdapter openExisting() {
      return SqliteStorage.open(existingDirectory());
    }

    @Override
    public StorageAdapter openToRead() {
      return SqliteStorage.openReadOnly(existingDirectory());
    }

    /** A failed import removes a directory that it made, so that no empty store is left. */
    @Override
    public long fill(Importer importer) throws IOException {
      boolean isNew = Files.notExists(directory);
      StorageAdapter storage = open();
      try (storage) {
        return importer.importInto(storage);
      } catch (IOException | RuntimeException failure) {
        if (isNew) {
          deleteDirectory();
        }
        throw failure;
      }
    }

    private void deleteDirectory() throws IOException {
      try (Stream<Path> files = Files.list(directory)) {
        for (Path file : files.toList()) {
          Files.delete(file);
        }
      }
      Files.delete(directory);
    }

    /** SQLite would take an empty file for a new database. */
    private Path existingDirectory() {
      Path file = directory.resolve(SQLITE_FILE);
      if (Files.notExists(file) || (Files.exists(file) && file.toFile().length() == 0)) {
        throw StorageException.unavailable(
            "there is no "
                + SQLITE_FILE
                + " in "
                + this
                + ", or it is empty; check --data or --database");
      }
      return directory;
    }

    @Override
    public String toString() {
      return directory.toAbsolutePath().normalize().toString();
    }
  }
}
