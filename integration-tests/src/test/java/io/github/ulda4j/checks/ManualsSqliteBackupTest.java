package io.github.ulda4j.checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the command that docs/operations.md gives for backing SQLite up. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ManualsSqliteBackupTest {
  private static final NewResource RECORD = new NewResource(new byte[] {1}, new byte[] {2, 3});

  @TempDir Path directory;

  @Test
  void theManualsBackupEndsUnderSteadyWritesAndRestores() throws Exception {
    assumeTrue(
        new ProcessBuilder("sh", "-c", "sqlite3 :memory: 'CREATE TABLE t (a ANY) STRICT'")
                .start()
                .waitFor()
            == 0);
    Matcher recipe =
        Pattern.compile("`(sqlite3 [^`]+)`")
            .matcher(Files.readString(Project.ROOT.resolve("docs/operations.md")));
    assertThat(recipe.find()).isTrue();
    Path restored = Files.createDirectory(directory.resolve("restored"));
    NewResource large = new NewResource(new byte[] {1}, new byte[1 << 20]);
    long[] ids;

    try (SqliteStorage storage = SqliteStorage.open(directory.resolve("DIR"))) {
      ids = storage.create(Collections.nCopies(100, large));
      Process backup =
          new ProcessBuilder("sh", "-c", "exec " + recipe.group(1))
              .directory(directory.toFile())
              .start();
      try {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(40);
        while (backup.isAlive() && System.nanoTime() < deadline) {
          storage.create(List.of(RECORD));
        }
        assertThat(backup.isAlive()).as("still running").isFalse();
        assertThat(backup.exitValue()).isZero();
      } finally {
        backup.destroyForcibly().waitFor();
      }
    }

    Files.move(directory.resolve("copy.db"), restored.resolve("ulda.db"));
    try (SqliteStorage storage = SqliteStorage.open(restored)) {
      assertThat(storage.readWitnesses(ids)).doesNotContainNull();
      var last = (ReadResult.Rows) storage.read(new long[] {ids[99]}, Long.MAX_VALUE);
      assertThat(last.resources().get(0).payload()).isEqualTo(large.payload());
    }
  }
}
