package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NewFileTest {
  @TempDir Path directory;

  @Test
  void anUnfinishedFileNeverHasItsNameAndLeavesNothing() throws IOException {
    Path name = directory.resolve("backup");
    try (NewFile file = new NewFile(name)) {
      file.output().write('x');
      assertThat(name).doesNotExist();
    }
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aFileThatTookTheNameMeanwhileIsKept() throws IOException {
    Path name = directory.resolve("backup");
    try (NewFile file = new NewFile(name)) {
      Files.writeString(name, "first");
      assertThatThrownBy(file::publish).isInstanceOf(FileAlreadyExistsException.class);
    }
    assertThat(name).hasContent("first");
  }
}
