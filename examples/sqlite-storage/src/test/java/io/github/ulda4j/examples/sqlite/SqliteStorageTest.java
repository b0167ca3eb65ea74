package io.github.ulda4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SqliteStorageTest {
  private static final NewResource RECORD = new NewResource(new byte[] {1}, new byte[] {2, 3});
  private static final String IN_USE = "another server is using it";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"a/b/c", "my data", "what?mode=memory&x", "50%25 #1", ":memory:"})
  void recordsOutliveARestartInADirectoryOfAnyName(String name) throws Exception {
    Path data = directory.resolve(name);
    long id;
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      id = storage.create(List.of(RECORD))[0];
    }

    assertThat(data.resolve("ulda.db")).isNotEmptyFile();
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      assertThat(read(storage, id).payload()).isEqualTo(RECORD.payload());
    }
  }

  @Test
  void aSecondServerIsRefusedInThisProcessAndStillInAnother() throws Exception {
    try (SqliteStorage first = SqliteStorage.open(directory)) {
      assertRefused(directory, IN_USE);

      Process other = startOtherProcess();
      try (BufferedReader output = other.inputReader()) {
        assertThat(output.readLine()).endsWith(IN_USE);
      } finally {
        other.destroyForcibly().waitFor();
      }
      assertThat(first.create(List.of(RECORD))).hasSize(1);
    }
  }

  @Test
  void aKilledServerLeavesItsWritesAndNoLock() throws Exception {
    Process other = startOtherProcess();
    long id;
    try {
      id = Long.parseLong(other.inputReader().readLine());
      assertRefused(directory, IN_USE);
    } finally {
      other.toHandle().destroyForcibly();
      other.waitFor();
    }

    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      assertThat(read(storage, id).payload()).isEqualTo(RECORD.payload());
    }
  }

  @Test
  void aNewerSchemaIsRefusedAndTheDirectoryReleased() throws Exception {
    SqliteStorage.open(directory).close();
    execute("PRAGMA user_version = 4");

    assertRefused(directory, "a newer release wrote it (schema version 4; this release knows 3)");

    execute("PRAGMA user_version = 3");
    SqliteStorage.open(directory).close();
  }

  @Test
  void aFileOfAnotherKindIsRefusedAndLeftAlone() throws Exception {
    String text = "These are somebody's notes. ".repeat(100);
    Path file = Files.writeString(directory.resolve("ulda.db"), text);

    assertRefused(directory, "not a database");
    assertRefused(file, "it is not a directory");
    assertThat(file).hasContent(text);
  }

  @Test
  void aFailureInTheMiddleOfABatchUndoesItAndHarmsNoLaterWrite() throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      long[] ids = storage.create(List.of(RECORD, RECORD));
      StoredWitness expected = new StoredWitness(RECORD.witness());
      List<Mutation> batch =
          List.of(
              new Mutation.Update(ids[0], expected, new byte[] {9}, new byte[0]),
              new Mutation.Delete(ids[1], expected));
      execute("CREATE TRIGGER jam BEFORE DELETE ON resource BEGIN SELECT json('{'); END");

      assertThatExceptionOfType(StorageException.class)
          .isThrownBy(() -> storage.apply(batch))
          .returns(StorageException.Kind.ROLLED_BACK, StorageException::kind);
      assertThat(read(storage, ids[0]).witness()).isEqualTo(RECORD.witness());

      execute("DROP TRIGGER jam");
      assertThat(storage.apply(batch)).isTrue();
    }
  }

  @Test
  void aClosedStorageRefusesCalls() {
    SqliteStorage storage = SqliteStorage.open(directory);
    storage.close();

    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> storage.create(List.of(RECORD)))
        .returns(StorageException.Kind.UNAVAILABLE, StorageException::kind);
  }

  @Test
  void theLargestRecordLeavesRoomInARowForItsWitness() throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      String row = "SELECT length(zeroblob(" + storage.maxRecordBytes() + " + %d))";

      execute(row.formatted(1024));
      assertThatExceptionOfType(SQLException.class).isThrownBy(() -> execute(row.formatted(1025)));
    }
  }

  /** Prints the ID of a new record, or why it was refused, and lives until its input ends. */
  static final class OtherProcess {
    public static void main(String[] args) throws Exception {
      try (SqliteStorage storage = SqliteStorage.open(Path.of(args[0]))) {
        System.out.println(storage.create(List.of(RECORD))[0]);
        System.in.read();
      } catch (StorageException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  private Process startOtherProcess() throws Exception {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Dorg.sqlite.tmpdir=" + directory, // A killed JVM leaves the driver's library behind.
            "-cp",
            System.getProperty("java.class.path"),
            OtherProcess.class.getName(),
            directory.toString())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  private static void assertRefused(Path data, String reason) {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(() -> SqliteStorage.open(data))
        .withMessageContainingAll(data.toString(), reason)
        .withMessageNotContaining("\n");
  }

  private void execute(String sql) throws SQLException {
    try (Connection connection =
            DriverManager.getConnection("jdbc:sqlite:" + directory.resolve("ulda.db").toUri());
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static Resource read(SqliteStorage storage, long id) throws Exception {
    return ((ReadResult.Rows) storage.read(new long[] {id}, Long.MAX_VALUE)).resources().get(0);
  }
}
