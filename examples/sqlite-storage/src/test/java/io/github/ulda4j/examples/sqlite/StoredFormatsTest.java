package io.github.ulda4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.SQLiteConfig;

class StoredFormatsTest {
  private static final int PAGE = 4096;

  @TempDir Path directory;

  @Test
  void aDatabaseOfTheFirstFormatOpensWholeAndCanBeGivenOwners() throws Exception {
    List<String> records = Fixtures.install(1, directory);
    assertThat(records).hasSize(12);

    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      Administration administration = Administration.of(storage);
      List<RecordInfo> unowned = administration.listByOwner(null, 0, 0, 99).items();
      long[] ids = unowned.stream().mapToLong(RecordInfo::id).toArray();
      assertThat(Fixtures.contents(storage)).containsExactlyInAnyOrderElementsOf(records);

      assertThat(administration.assign("ann", ids)).isEqualTo(12);
      assertThat(administration.usage("ann").bytes())
          .isEqualTo(unowned.stream().mapToLong(RecordInfo::size).sum());
      assertThat(administration.erase("ann")).isEqualTo(12);
    }
  }

  @Test
  void theMigrationLeavesEveryPageOfTheRecordsAsItWas() throws Exception {
    Fixtures.install(1, directory);
    byte[] before = Files.readAllBytes(directory.resolve("ulda.db"));

    SqliteStorage.open(directory).close();

    byte[] after = Files.readAllBytes(directory.resolve("ulda.db"));
    assertThat(Arrays.copyOfRange(after, PAGE, before.length))
        .isEqualTo(Arrays.copyOfRange(before, PAGE, before.length));
    assertThat(number("PRAGMA user_version")).isEqualTo(3);
  }

  @Test
  void aDatabaseOfTheSecondFormatOpensWhole() throws Exception {
    List<String> records = Fixtures.install(2, directory);

    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      assertThat(Fixtures.contents(storage)).containsExactlyInAnyOrderElementsOf(records);
      assertThat(Administration.of(storage).listUsage(null, 9).items())
          .containsExactly(new OwnerUsage("ann", 2, 9003), new OwnerUsage("zoë", 1, 0));
    }
  }

  @Test
  void aDatabaseOfTheThirdFormatOpensWhole() throws Exception {
    List<String> records = Fixtures.install(3, directory);

    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      assertThat(Fixtures.contents(storage)).containsExactlyInAnyOrderElementsOf(records);
      List<JournalEntry> entries = new ArrayList<>();
      Administration.of(storage).journal().deliver("billing", entries::addAll);
      Instant time = Instant.ofEpochMilli(1700000000000L);
      assertThat(entries)
          .containsExactly(
              new JournalEntry(JournalEntry.Action.UPDATE, 4, 2, "ann", "bob", 9000, 5, time));
      assertThat(Administration.of(storage).deleteExpired()).isOne();
      assertThat(Administration.of(storage).listUsage(null, 9).items())
          .containsExactly(new OwnerUsage("ann", 2, 9003));
    }
    assertThat(number("SELECT count(*) FROM lifetime")).isEqualTo(2);
  }

  @Test
  void nothingMoreIsStoredForARecordWithoutAnOwnerOrLeftOfADeletedOne() throws Exception {
    Fixtures.install(2, directory);
    byte[] one = {1};

    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      Administration.of(storage).delete(1, 2, 3, 4, Long.MAX_VALUE);
      long id = storage.create(List.of(new NewResource(one, one)))[0];
      storage.apply(List.of(new Mutation.Update(id, new StoredWitness(one), one, new byte[9])));
    }

    assertThat(number("SELECT length(payload) FROM resource")).isEqualTo(9);
    assertThat(number("SELECT count(*) FROM ownership")).isZero();
    assertThat(number("SELECT count(*) FROM usage")).isZero();
  }

  /** The pages in which the payload goes on are wiped, so a walk through them would fail. */
  @Test
  void anOwnerIsFoundWithoutWalkingThroughThePayload() throws Exception {
    Fixtures.install(2, directory);
    long page = number("SELECT min(pageno) FROM dbstat WHERE pagetype = 'overflow'");
    byte[] file = Files.readAllBytes(directory.resolve("ulda.db"));
    Arrays.fill(file, (int) (page - 1) * PAGE, (int) page * PAGE, (byte) 0xFF);
    Files.write(directory.resolve("ulda.db"), file);

    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      long[] large = {4};
      assertThat(storage.readWitnesses(large).get(0).metadata())
          .isEqualTo(new Metadata("ann", 9000));
      assertThat(storage.read(large, 10)).isInstanceOf(ReadResult.Sizes.class);
      assertThat(Administration.of(storage).listByOwner("ann", 0, 0, 9).items()).hasSize(2);
      assertThatExceptionOfType(StorageException.class).isThrownBy(() -> storage.read(large, 9000));
    }
  }

  private long number(String sql) throws Exception {
    try (Session session = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      return session.number(sql);
    }
  }
}
