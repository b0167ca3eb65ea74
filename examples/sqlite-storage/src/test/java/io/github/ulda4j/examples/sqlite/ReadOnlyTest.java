package io.github.ulda4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.Quota;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.StorageException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.SQLiteConfig;

class ReadOnlyTest {
  private static final List<NewResource> ANNS =
      List.of(new NewResource(new byte[1], new byte[5], "ann", Quota.UNLIMITED));

  @TempDir Path directory;

  @Test
  void itSeesWhatARunningServerCommitsAndCannotWrite() throws Exception {
    try (SqliteStorage server = SqliteStorage.open(directory);
        SqliteStorage reader = SqliteStorage.openReadOnly(directory)) {
      Administration administration = Administration.of(reader);
      long id = server.create(ANNS)[0];

      assertRefused(() -> reader.create(ANNS), "read-only");
      assertRefused(() -> administration.delete(id), "read-only");
      assertRefused(() -> administration.assign("bob", id), "read-only");
      assertRefused(reader::checkReady, "read-only");
      server.create(ANNS);

      assertThat(administration.usage("ann")).isEqualTo(new OwnerUsage("ann", 2, 10));
      assertThat(administration.listByOwner("ann", 0, 0, 9).items()).hasSize(2);
      assertThat(administration.exportTo(OutputStream.nullOutputStream())).isEqualTo(2);
    }
  }

  @Test
  void itReadsTheFirstFormatAndLeavesItAsItWas() throws Exception {
    List<String> records = Fixtures.install(1, directory);
    byte[] before = Files.readAllBytes(directory.resolve("ulda.db"));

    try (SqliteStorage reader = SqliteStorage.openReadOnly(directory)) {
      Administration administration = Administration.of(reader);
      assertThat(Fixtures.contents(reader)).containsExactlyInAnyOrderElementsOf(records);
      assertThat(administration.listByOwner(null, 0, 0, 99).items()).hasSize(12);
      assertThat(administration.listUsage(null, 9).items()).isEmpty();
      assertThat(administration.listByLastWrite(Instant.MIN, 0, 9).items()).isEmpty();
      assertThat(administration.exportTo(OutputStream.nullOutputStream(), "ann")).isZero();
    }

    assertThat(directory.resolve("ulda.db")).hasBinaryContent(before);
  }

  @Test
  void itFollowsAServerThatStartsAndMigratesMeanwhile() throws Exception {
    Fixtures.install(1, directory);
    try (SqliteStorage reader = SqliteStorage.openReadOnly(directory)) {
      assertThat(Administration.of(reader).usage("ann").records()).isZero();

      try (SqliteStorage server = SqliteStorage.open(directory)) {
        server.create(ANNS);
      }

      assertThat(Administration.of(reader).usage("ann").records()).isEqualTo(1);
    }
  }

  @Test
  void anotherUsersReadFailsIfAServerStartsAndWritesDuringIt() throws Exception {
    Fixtures.install(2, directory);
    Files.setLastModifiedTime(directory.resolve("ulda.db"), FileTime.fromMillis(1000));
    try (ReadOnlyDatabase stranger = ReadOnlyDatabase.open(directory, file -> false)) {
      assertThat(directory.toFile().list()).containsExactly("ulda.db");

      assertRefused(
          () ->
              stranger.scan(
                  session -> {
                    try (SqliteStorage server = SqliteStorage.open(directory)) {
                      return server.create(ANNS);
                    }
                  }),
          "try again");
    }
  }

  @Test
  void anotherUserDoesNotPassOverTheCommitsInACopiedLog(@TempDir Path copy) throws Exception {
    try (SqliteStorage server = SqliteStorage.open(directory)) {
      server.create(ANNS);
      for (String name : List.of("ulda.db", "ulda.db-wal")) {
        Files.copy(directory.resolve(name), copy.resolve(name));
      }
    }

    assertRefused(() -> ReadOnlyDatabase.open(copy, file -> false), "holds commits");
  }

  @Test
  void itCreatesNeitherADirectoryNorADatabase() throws Exception {
    assertRefused(() -> SqliteStorage.openReadOnly(directory.resolve("a")), "holds no database");
    assertRefused(() -> SqliteStorage.openReadOnly(directory), "holds no database");
    assertThat(directory).isEmptyDirectory();

    Path empty = Files.createFile(directory.resolve("ulda.db"));
    assertRefused(() -> SqliteStorage.openReadOnly(directory), "holds no database");
    assertThat(empty).isEmptyFile();
  }

  @Test
  void aNewerSchemaIsRefused() throws Exception {
    Fixtures.install(2, directory);
    try (Session other = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      other.update("PRAGMA user_version = 4");
    }

    assertRefused(() -> SqliteStorage.openReadOnly(directory), "a newer release wrote it");
  }

  @Test
  void aClosedStorageOfEitherKindRefusesAnExport() {
    for (SqliteStorage storage :
        List.of(SqliteStorage.open(directory), SqliteStorage.openReadOnly(directory))) {
      storage.close();

      assertRefused(() -> Fixtures.contents(storage), "closed");
    }
  }

  private static void assertRefused(ThrowingCallable call, String reason) {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(call)
        .withMessageContaining(reason);
  }
}
