package io.github.ulda4j.examples.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.Quota;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs each scenario in a JVM of its own, on a real 32 MiB file system that is mounted noexec. The
 * mount is in a user namespace, so it needs no root and ends with that JVM.
 */
@EnabledOnOs(OS.LINUX)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SmallDiskTest {
  private static final byte[] WITNESS = {1};

  @TempDir Path disk;
  @TempDir Path elsewhere;

  @BeforeEach
  void requireUserNamespaces() throws Exception {
    assumeTrue(onSmallDisk("true").equals("exit 0"), "this system allows no private mount");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "START")
  void deletesMakeRoomOnAFullDisk(Scenario scenario) throws Exception {
    assertThat(run(scenario, disk, elsewhere)).endsWith("exit 0");
  }

  @Test
  void aNoexecTemporaryDirectoryDoesNoHarm() throws Exception {
    assertThat(run(Scenario.START, elsewhere, disk)).endsWith("exit 0");
    assertThat(elsewhere).isDirectoryNotContaining(Files::isDirectory);
  }

  @Test
  void withNowhereToLoadTheLibraryFromTheCauseIsNamed() throws Exception {
    assertThat(run(Scenario.START, disk.resolve("data"), disk))
        .contains("native library from the temporary directory " + disk, "noexec", "exit 1")
        .doesNotContain("cannot use the data directory");
  }

  enum Scenario {
    START,
    FILLED_BY_SMALL_RECORDS,
    FILLED_BY_LARGE_RECORDS,
    FILLED_BY_ANOTHER_PROGRAM,
    FILLED_WHILE_STOPPED,
    FILLED_BY_MANY_OWNERS,
    FILLED_BY_AN_IMPORT,
    FILLED_BEFORE_THE_MIGRATION;

    public static void main(String[] args) throws Exception {
      Path data = Path.of(args[1]);
      switch (valueOf(args[0])) {
        case START -> SqliteStorage.open(data).close();
        case FILLED_BY_SMALL_RECORDS -> fillDeleteAndRefill(data, 3000);
        case FILLED_BY_LARGE_RECORDS -> fillDeleteAndRefill(data, 3 << 20);
        case FILLED_BY_ANOTHER_PROGRAM -> deleteBesideAHungryProgram(data, false);
        case FILLED_WHILE_STOPPED -> deleteBesideAHungryProgram(data, true);
        case FILLED_BY_MANY_OWNERS -> eraseOwnersOnAFullDisk(data);
        case FILLED_BY_AN_IMPORT -> importMoreThanFits(data);
        case FILLED_BEFORE_THE_MIGRATION -> migrateOnAFullDisk(data);
      }
    }
  }

  private static void fillDeleteAndRefill(Path data, int size) throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      List<Long> ids = fill(storage, size);
      assertThat((long) ids.size() * size).isGreaterThan(16 << 20);
      ids.addAll(fill(storage, 100));
      storage.checkReady();

      ids.forEach(id -> delete(storage, id));

      assertThat((long) fill(storage, Math.min(size, 1 << 20)).size() * Math.min(size, 1 << 20))
          .isGreaterThan(16 << 20);
    }
  }

  private static void deleteBesideAHungryProgram(Path data, boolean stopped) throws Exception {
    SqliteStorage first = SqliteStorage.open(data);
    List<Long> ids = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      ids.add(create(first, 10_000));
    }
    if (stopped) {
      first.close();
    }
    takeAllRoom(data);

    try (SqliteStorage storage = stopped ? SqliteStorage.open(data) : first) {
      ids.addAll(fill(storage, 10_000));
      storage.checkReady();
      takeAllRoom(data);
      ids.forEach(id -> delete(storage, id));

      Files.delete(data.resolve("other"));
      assertThat(fill(storage, 1 << 20)).hasSizeGreaterThan(16);
    }
  }

  private static void eraseOwnersOnAFullDisk(Path data) throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      List<NewResource> oneEach =
          IntStream.range(0, 8)
              .mapToObj(i -> new NewResource(WITNESS, new byte[500], "owner " + i, Quota.UNLIMITED))
              .toList();
      assertFull(() -> Stream.generate(() -> oneEach).limit(1 << 16).forEach(storage::create));
      takeAllRoom(data);
      Administration administration = Administration.of(storage);

      for (OwnerUsage usage : administration.listUsage(null, 8).items()) {
        assertThat(administration.erase(usage.owner()))
            .isEqualTo(usage.records())
            .isGreaterThan(2000);
      }

      assertThat(administration.listUsage(null, 1).items()).isEmpty();
    }
  }

  /** The first import fits in the log but not beside it, and the second fills the disk. */
  private static void importMoreThanFits(Path data) throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      for (int mebibytes : new int[] {20, 40}) {
        long id = create(storage, 10);
        storage.readWitnesses(new long[] {id});
        Iterator<PortableRecord> records =
            LongStream.rangeClosed(1, mebibytes)
                .mapToObj(
                    i -> new PortableRecord(new Resource(i, WITNESS, new byte[1 << 20]), null))
                .iterator();

        assertFull(
            () ->
                storage
                    .ownership()
                    .orElseThrow()
                    .importAll(() -> records.hasNext() ? records.next() : null));

        delete(storage, id);
      }
      assertThat(fill(storage, 1 << 20)).hasSizeGreaterThan(16);
    }
  }

  private static void migrateOnAFullDisk(Path data) throws Exception {
    try (Database first = Database.open(data, Schema.MIGRATIONS.subList(0, 1))) {
      first.write(0, session -> session.update("INSERT INTO resource VALUES (7, x'01', x'02')"));
    }
    takeAllRoom(data);

    try (SqliteStorage storage = SqliteStorage.open(data)) {
      delete(storage, 7);
    }
  }

  private static void assertFull(ThrowingCallable write) {
    assertThatExceptionOfType(StorageException.class)
        .isThrownBy(write)
        .returns(StorageException.Kind.FULL, StorageException::kind);
  }

  private static void takeAllRoom(Path data) throws IOException {
    try (OutputStream other =
        Files.newOutputStream(
            data.resolve("other"), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      assertThatIOException().isThrownBy(() -> other.write(new byte[32 << 20]));
    }
  }

  private static List<Long> fill(SqliteStorage storage, int size) {
    List<Long> ids = new ArrayList<>();
    assertFull(
        () -> {
          while ((long) ids.size() * size < 32 << 20) {
            ids.add(create(storage, size));
          }
        });
    return ids;
  }

  private static long create(SqliteStorage storage, int size) {
    return storage.create(List.of(new NewResource(WITNESS, new byte[size])))[0];
  }

  private static void delete(SqliteStorage storage, long id) {
    List<Mutation> batch = List.of(new Mutation.Delete(id, new StoredWitness(WITNESS)));
    assertThat(storage.applyGroup(List.of(batch))).containsExactly(true);
  }

  private String run(Scenario scenario, Path data, Path temporary) throws Exception {
    return onSmallDisk(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1",
        "-Djava.io.tmpdir=" + temporary,
        "-cp",
        System.getProperty("java.class.path"),
        Scenario.class.getName(),
        scenario.name(),
        data.toString());
  }

  /** Returns the command's output and its exit status. */
  private String onSmallDisk(String... command) throws Exception {
    String script = "mount -t tmpfs -o size=32m,noexec tmpfs \"$0\" && exec \"$@\"";
    List<String> line = new ArrayList<>(List.of("env", "unshare", "-Urm", "sh", "-c", script));
    line.add(disk.toString());
    line.addAll(List.of(command));
    Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
    return new String(process.getInputStream().readAllBytes(), UTF_8) + "exit " + process.waitFor();
  }
}
