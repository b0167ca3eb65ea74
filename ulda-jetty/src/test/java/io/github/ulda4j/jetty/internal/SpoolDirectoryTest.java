package io.github.ulda4j.jetty.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.internal.concurrency.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it cannot unlink an open file")
class SpoolDirectoryTest {
  @TempDir Path directory;

  @Test
  void aFileHasNoNameAndOutlivesAnInterrupt() throws IOException {
    byte[] read = new byte[2];
    try (Disk.File file = SpoolDirectory.open(directory, Runnable::run).create()) {
      assertThat(directory).isEmptyDirectory();

      Thread.currentThread().interrupt();
      try {
        file.write(0, new byte[] {9, 1, 2, 3}, 1, 3);
        file.read(1, read);
      } finally {
        assertThat(Thread.interrupted()).isTrue();
      }
    }
    assertThat(read).containsExactly(2, 3);
  }

  @Test
  void aStopClosesTheFilesThatAreLeft() throws IOException {
    SpoolDirectory spool = SpoolDirectory.open(directory.resolve("new"), Runnable::run);
    Disk.File file = spool.create();

    spool.closeAll();

    assertThatIOException().isThrownBy(() -> file.write(0, new byte[1], 0, 1));
  }

  @Test
  void theDefaultPassesOverADirectoryThatIsMemory() throws IOException {
    Path memory = Path.of("/dev/shm");
    assumeTrue(Files.isDirectory(memory) && Files.getFileStore(memory).type().equals("tmpfs"));
    assumeTrue(!Files.getFileStore(directory).type().equals("tmpfs"));
    Path disk = directory.resolve("disk");

    assertThat(SpoolDirectory.openFirstOnDisk(List.of(memory), Runnable::run)).isNull();
    assertThat(
            SpoolDirectory.openFirstOnDisk(
                List.of(memory.resolve("ulda-absent"), disk), Runnable::run))
        .isNotNull();
    assertThat(disk).isDirectory();
  }

  @Test
  void aPlaceWhereNoFileCanBeMadeIsNoSpool() throws IOException {
    assertThat(SpoolDirectory.open(Files.createFile(directory.resolve("file")), Runnable::run))
        .isNull();
  }
}
