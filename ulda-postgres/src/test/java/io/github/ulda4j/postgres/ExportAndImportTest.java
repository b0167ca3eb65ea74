package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The two calls that are long transactions. */
class ExportAndImportTest extends Fixtures {
  /** More than one page of an export, and than one statement of an import. */
  private static final int MANY = 5000;

  private static final String IDLE =
      "pg_stat_activity WHERE state = 'idle in transaction' AND state_change < now() - interval '5 s'"
          + " AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'ulda_resources'::regclass)";

  @Test
  void anExportIsOneSnapshotHoweverLongItsSinkTakes() throws Exception {
    PostgresStorage writer = open();
    owned(writer)
        .importAll(source(Stream.concat(many(), Stream.of(portable(MANY + 1, 5 << 20, null)))));
    List<Integer> sizes = new ArrayList<>();

    owned(openWithShortCalls(database.url()))
        .export(
            null,
            record -> {
              if (sizes.isEmpty()) {
                write(writer, MANY, "changed");
                write(writer, MANY + 1, "changed");
                create(writer, "later");
                await().until(() -> database.count(IDLE) > 0);
              }
              sizes.add(record.resource().payload().length);
            });

    assertThat(sizes).hasSize(MANY + 1).containsOnly(1, 5 << 20);
  }

  @Test
  void aSlowImportHoldsUpNeitherItsOwnersNorAServerThatJoins() throws Exception {
    PostgresStorage other = open();
    OwnershipStorage.Source records = source(many());

    owned(openWithShortCalls(database.url()))
        .importAll(
            () -> {
              PortableRecord next = records.next();
              if (next == null) {
                watch(other);
                create(other, "meanwhile", "ann");
                await().until(() -> database.count(IDLE) > 0);
              }
              return next;
            });

    assertThat(usage(other, "ann")).isEqualTo(new OwnerUsage("ann", MANY + 1, MANY + 9));
    assertThat(database.count("ulda_imported_usage")).isZero();
  }

  @Test
  void anImportThatFailsLateStoresNothing() {
    PostgresStorage storage = open();
    OwnershipStorage.Source records = source(many());
    IOException cut = new IOException();
    OwnershipStorage.Source failing =
        () -> {
          PortableRecord next = records.next();
          if (next == null) {
            throw cut;
          }
          return next;
        };

    assertThatThrownBy(() -> owned(storage).importAll(failing)).isSameAs(cut);
    assertThat(failure(() -> owned(storage).importAll(source(Stream.concat(many(), many())))))
        .returns(StorageException.Kind.ROLLED_BACK, StorageException::kind)
        .hasMessageContaining("exists already");
    assertThat(database.count("ulda_resources") + database.count("ulda_usage")).isZero();
  }

  @Test
  void bothWorkThroughPgBouncerWithPayloadsOfEverySize() throws Exception {
    PgBouncer pooler = closeLater(PgBouncer.start(database, database.address()));
    PostgresStorage storage = open(database.urlVia(pooler.port()), DEFAULTS);
    List<PortableRecord> records =
        Stream.concat(
                many(),
                Stream.of(
                    portable(MANY + 1, 0, null),
                    portable(MANY + 2, 5000, "bob"),
                    portable(MANY + 3, 9 << 20, "bob")))
            .toList();

    owned(storage).importAll(source(records.stream()));

    assertThat(export(storage, null).stream().map(ExportAndImportTest::describe).sorted())
        .isEqualTo(records.stream().map(ExportAndImportTest::describe).sorted().toList());
    assertThat(export(storage, "bob")).hasSize(2);
    assertThat(database.miscountedOwners()).isNull();
  }

  private static String describe(PortableRecord record) {
    return "%d %d %s %s %s"
        .formatted(
            record.resource().id(),
            record.resource().version(),
            record.resource().owner(),
            record.resource(),
            record.writtenAt());
  }

  private static Stream<PortableRecord> many() {
    return LongStream.rangeClosed(1, MANY).mapToObj(id -> portable(id, 1, "ann"));
  }
}
