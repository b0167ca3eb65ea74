package io.github.ulda4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.storage.StorageException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.sqlite.SQLiteConfig;

class ForeignDatabaseTest {
  private static final String NOTES = "CREATE TABLE notes (text);";

  /** The blob overflows the cache, so SQLite writes to the file before the commit. */
  private static final String UNFINISHED_WRITE =
      "BEGIN; CREATE TABLE large AS SELECT zeroblob(8000000)";

  @TempDir Path directory;
  @TempDir Path afterCrash;

  @ParameterizedTest
  @ValueSource(
      strings = {
        NOTES,
        NOTES + "PRAGMA user_version = 1",
        NOTES + "PRAGMA user_version = 2",
        NOTES + "PRAGMA user_version = 77",
        NOTES + "PRAGMA user_version = -1",
        NOTES + "PRAGMA journal_mode = WAL",
        "CREATE TABLE resource (id, name, payload); PRAGMA user_version = 1",
        "PRAGMA user_version = 1",
        "PRAGMA application_id = 7"
      })
  void anotherProgramsDatabaseIsRefusedAndLeftAsItWas(String script) throws Exception {
    execute(script);

    assertRefusedAndUnchanged(directory, "ulda.db");
  }

  @Test
  void theLogOfAnotherProgramThatCrashedIsNotMovedIntoItsDatabase() throws Exception {
    crashAfter("PRAGMA journal_mode = WAL;" + NOTES, "ulda.db-wal");

    assertRefusedAndUnchanged(afterCrash, "ulda.db-wal");
  }

  @Test
  void theUnfinishedWriteOfAnotherProgramIsNotRolledBack() throws Exception {
    crashAfter(NOTES + UNFINISHED_WRITE, "ulda.db-journal");

    assertRefusedAndUnchanged(afterCrash, "ulda.db-journal");
  }

  /** A restored backup has a rollback journal while its first start turns the log on. */
  @Test
  void ourOwnDatabaseOpensAfterACrashThatLeftARollbackJournal() throws Exception {
    List<String> records = Fixtures.install(1, directory);
    crashAfter("PRAGMA journal_mode = DELETE;" + UNFINISHED_WRITE, "ulda.db-journal");

    assertOpensWith(afterCrash, records);
  }

  @Test
  void aFirstStartThatEndedBeforeItMadeTheTablesIsCompleted() throws Exception {
    execute("PRAGMA journal_mode = WAL");

    assertOpensWith(directory, List.of());
  }

  @Test
  void ourOwnDatabaseOpensWithOtherTablesInIt() throws Exception {
    List<String> records = Fixtures.install(1, directory);
    execute(NOTES);

    assertOpensWith(directory, records);
  }

  private void execute(String script) throws Exception {
    try (Session other = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      other.script(script);
    }
  }

  /** Copies the files while the connection is open, which is how a crash would leave them. */
  private void crashAfter(String script, String journal) throws Exception {
    try (Session other = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      other.script(script);
      for (String name : List.of("ulda.db", journal)) {
        Files.copy(directory.resolve(name), afterCrash.resolve(name));
      }
    }
  }

  private static void assertRefusedAndUnchanged(Path data, String alsoKept) throws Exception {
    byte[] database = Files.readAllBytes(data.resolve("ulda.db"));
    byte[] other = Files.readAllBytes(data.resolve(alsoKept));

    for (Function<Path, SqliteStorage> open :
        List.<Function<Path, SqliteStorage>>of(SqliteStorage::open, SqliteStorage::openReadOnly)) {
      assertThatExceptionOfType(StorageException.class)
          .isThrownBy(() -> open.apply(data).close())
          .withMessageContainingAll(data.toString(), "another program's SQLite database");
    }

    assertThat(data.resolve("ulda.db")).hasBinaryContent(database);
    assertThat(data.resolve(alsoKept)).hasBinaryContent(other);
  }

  private static void assertOpensWith(Path data, List<String> records) throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      assertThat(Fixtures.contents(storage)).containsExactlyInAnyOrderElementsOf(records);
    }
  }
}
