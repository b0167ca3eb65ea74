package io.github.ulda4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.storage.JournalStorage.Delivery;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.JournalStorageContract;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.SQLiteConfig;

class SqliteJournalTest extends JournalStorageContract {
  @TempDir Path contractDirectory;
  @TempDir Path directory;

  private final List<JournalEntry> entries = new ArrayList<>();

  @Override
  protected StorageAdapter openStorage() {
    return SqliteStorage.open(contractDirectory);
  }

  @Test
  void aLaterRunThatWasNotToldOfTheConsumerKeepsItsEntries() throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      journal(storage).register("billing", 100);
      create(storage);
      journal(storage).deliver("billing", had -> {});
    }
    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      long id = create(storage);
      journal(storage).deliver("billing", entries::addAll);

      assertThat(entries).extracting(JournalEntry::id).containsExactly(id);
    }
  }

  @Test
  void aConsumerBesideAServerExcludesTheServersOwnAndSharesItsPosition() throws Exception {
    try (SqliteStorage server = SqliteStorage.open(directory);
        SqliteStorage guest = SqliteStorage.openReadOnly(directory)) {
      journal(server).register("billing", 100);
      create(server);
      List<Delivery> onServer = new ArrayList<>();

      journal(guest).deliver("billing", had -> onServer.add(deliver(server)));
      onServer.add(deliver(server));

      assertThat(onServer).containsExactly(Delivery.BUSY, Delivery.NOTHING);
    }
  }

  @Test
  void entriesGoOnceEveryConsumerHasHadThemOrIsRemoved() throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      create(storage);
      assertThat(storedEntries()).isZero();
      journal(storage).register("billing", 100);
      journal(storage).register("index", 100);
      create(storage);
      journal(storage).deliver("index", had -> {});
      create(storage);
      assertThat(storedEntries()).isEqualTo(2);

      journal(storage).deliver("billing", had -> {});
      assertThat(storedEntries()).isOne();
      journal(storage).remove("index");
      assertThat(storedEntries()).isZero();
    }
  }

  @Test
  void writesAloneKeepAStalledConsumersEntriesWithinItsLimit() throws Exception {
    try (SqliteStorage storage = SqliteStorage.open(directory)) {
      journal(storage).register("billing", 3);
      for (int i = 0; i < 10; i++) {
        create(storage);
      }

      assertThat(storedEntries()).isEqualTo(3);
    }
  }

  @Test
  void anEarlierFormatHasNoConsumers() throws Exception {
    Fixtures.install(2, directory);

    try (SqliteStorage guest = SqliteStorage.openReadOnly(directory)) {
      assertThat(deliver(guest)).isEqualTo(Delivery.UNREGISTERED);
      assertThat(journal(guest).remove("billing")).isFalse();
    }
  }

  private Delivery deliver(SqliteStorage storage) throws Exception {
    return storage.journal().orElseThrow().deliver("billing", entries::addAll);
  }

  private static Journal journal(SqliteStorage storage) {
    return Administration.of(storage).journal();
  }

  private static long create(SqliteStorage storage) {
    return storage.create(List.of(new NewResource(new byte[1], new byte[1])))[0];
  }

  private long storedEntries() throws Exception {
    try (Session session = new Session(directory.resolve("ulda.db"), new SQLiteConfig())) {
      return session.number("SELECT count(*) FROM journal");
    }
  }
}
