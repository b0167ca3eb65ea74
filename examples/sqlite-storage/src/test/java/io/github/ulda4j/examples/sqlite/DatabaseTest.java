package io.github.ulda4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.storage.StorageException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.SQLiteConfig;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DatabaseTest {
  private static final String CREATE = Schema.MIGRATIONS.get(0) + "; CREATE TABLE item (data BLOB)";
  private static final String INSERT = "INSERT INTO item (data) VALUES (zeroblob(?))";
  private static final String COUNT = "SELECT count(*) FROM item";

  @TempDir Path directory;
  private Database database;

  @BeforeEach
  void open() {
    database = Database.open(directory, List.of(CREATE));
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void everyCommitIsSyncedToAWriteAheadLog() {
    assertThat(database.write(0, value("PRAGMA journal_mode"))).isEqualTo("wal");
    assertThat(database.write(0, value("PRAGMA synchronous"))).as("FULL").isEqualTo("2");
  }

  /** Any connection may be the one that checkpoints, and a failure replaces the writer's. */
  @Test
  void everyConnectionSyncsPastTheDrivesCache() throws Exception {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> database.write(0, session -> session.update(CREATE)));

    assertThat(database.write(0, value("PRAGMA fullfsync"))).isEqualTo("1");
    assertThat(database.read(value("PRAGMA fullfsync"))).isEqualTo("1");
    assertThat(database.scan(value("PRAGMA fullfsync"))).isEqualTo("1");
  }

  @Test
  void aSettingThatSqliteIgnoresIsAFailure() {
    URI noSharedMemory = URI.create(directory.resolve("other.db").toUri() + "?nolock=1");
    try (Session session = Session.durable(noSharedMemory)) {
      assertThatExceptionOfType(StorageException.class)
          .isThrownBy(() -> session.run(value("SELECT 1")))
          .withMessageContaining("journal_mode = wal");
    }
  }

  @Test
  void onlyTheMissingMigrationsRun() throws Exception {
    database.write(0, session -> session.update(INSERT, 1));
    database.close();

    database = Database.open(directory, List.of(CREATE, "ALTER TABLE item ADD size DEFAULT 7"));

    assertThat(database.read(value("SELECT size FROM item"))).isEqualTo("7");
    assertThat(database.read(value("PRAGMA user_version"))).isEqualTo("2");
  }

  @Test
  void readsGoOnDuringAWriteThatOverflowsTheCache() throws Exception {
    CompletableFuture<Void> written = new CompletableFuture<>();
    CompletableFuture<Integer> mayCommit = new CompletableFuture<>();
    FutureTask<Integer> write =
        new FutureTask<>(
            () ->
                database.write(
                    0,
                    session -> {
                      session.update(INSERT, 8 << 20);
                      written.complete(null);
                      return mayCommit.join();
                    }));
    new Thread(write).start();
    try {
      written.get();
      assertThat(database.read(value(COUNT))).isEqualTo("0");
    } finally {
      mayCommit.complete(0);
    }
    write.get();
    assertThat(database.read(value(COUNT))).isEqualTo("1");
  }

  @Test
  void aFullDiskRefusesTheWholeWriteAndTheNextOneWorks() throws Exception {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(
            () ->
                database.write(
                    0,
                    session -> {
                      session.query("PRAGMA max_page_count = 10").close();
                      session.update(INSERT, 1);
                      return session.update(INSERT, 1 << 20);
                    }))
        .returns(StorageException.Kind.FULL, StorageException::kind);

    database.write(0, session -> session.update(INSERT, 1));
    assertThat(database.read(value(COUNT))).isEqualTo("1");
  }

  @Test
  void aWriteThatCannotBeginIsUnavailableAndTheNextOneWorks() throws Exception {
    database.write(0, value("PRAGMA busy_timeout = 0"));
    try (Session other = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      other.update("BEGIN IMMEDIATE");

      assertThatExceptionOfType(StorageException.class)
          .isThrownBy(() -> database.write(0, session -> session.update(INSERT, 1)))
          .returns(StorageException.Kind.UNAVAILABLE, StorageException::kind);
    }

    database.write(0, session -> session.update(INSERT, 1));
    assertThat(database.read(value(COUNT))).isEqualTo("1");
  }

  @Test
  void aStatementThatFailsIsRolledBack() {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> database.write(0, session -> session.update(CREATE)))
        .returns(StorageException.Kind.ROLLED_BACK, StorageException::kind);
  }

  @Test
  void aFailedCommitHasAnUnknownOutcome() {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> database.write(0, session -> session.update("ROLLBACK")))
        .returns(StorageException.Kind.UNKNOWN, StorageException::kind);
  }

  @Test
  void theLogShrinksAfterALargeWrite() throws Exception {
    database.write(0, session -> session.update(INSERT, 65 << 20));
    database.write(0, session -> session.update(INSERT, 1));

    assertThat(Files.size(directory.resolve("ulda.db-wal"))).isLessThan(1 << 20);
  }

  /** Were each write to wait for the reader, these would outlast the test's time limit. */
  @Test
  void anOutsideReaderDoesNotHoldWritesUpAndTheLogShrinksAfterIt() throws Exception {
    Path log = directory.resolve("ulda.db-wal");
    try (Session other = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      other.update("BEGIN");
      other.number(COUNT);
      database.write(0, session -> session.update(INSERT, 65 << 20));
      for (int i = 0; i < 300; i++) {
        database.write(0, session -> session.update(INSERT, 1));
      }
      assertThat(Files.size(log)).isGreaterThan(65 << 20);
      assertThat(database.write(0, value("PRAGMA busy_timeout"))).isEqualTo("10000");
    }

    database.write(0, session -> session.update(INSERT, 1));

    assertThat(Files.size(log)).isLessThan(1 << 20);
  }

  @Test
  void itIsNotWritableWhileAnotherProgramHoldsTheLock() throws Exception {
    database.write(0, value("PRAGMA busy_timeout = 0"));
    try (Session other = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      other.update("BEGIN IMMEDIATE");

      assertThatExceptionOfType(StorageException.class).isThrownBy(database::checkWritable);
    }

    database.checkWritable();
    assertThat(database.read(value("PRAGMA user_version"))).isEqualTo("1");
  }

  private static Session.Work<String> value(String sql) {
    return session -> {
      try (ResultSet row = session.query(sql)) {
        return row.getString(1);
      }
    };
  }
}
