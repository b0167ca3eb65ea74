package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpeningTest extends Fixtures {
  @Test
  void serversThatStartAtOnceMigrateOnce() throws Exception {
    String url = database.url() + "&options=-c%20default_transaction_isolation=serializable";
    CyclicBarrier start = new CyclicBarrier(4);
    List<Future<Long>> created =
        Stream.generate(
                () ->
                    inBackground(
                        () -> {
                          start.await();
                          return create(open(url, DEFAULTS), "shared");
                        }))
            .limit(4)
            .toList();

    for (Future<Long> id : created) {
      assertThat(id.get()).isPositive();
    }
    assertThat(database.count("ulda_resources")).isEqualTo(4);
    assertThat(database.count("ulda_schema")).isOne();
  }

  @Test
  void aMigrationThatFailsLeavesNothingBehind() {
    database.execute("CREATE TABLE ulda_inbox ()");

    assertThat(failure(this::open)).hasMessageContaining("42P07");
    assertThat(database.count("pg_tables WHERE schemaname = current_schema()")).isOne();
  }

  @Test
  void aNewerSchemaIsRefused() {
    open().close();
    database.execute("UPDATE ulda_schema SET version = 99");

    assertThat(failure(this::open)).hasMessageContainingAll("version 99", "upgrade the server");
  }

  @Test
  void aDatabaseOfTheFirstFormatOpensWhole() throws Exception {
    load(database, 1);
    PostgresStorage storage = open();
    Watcher other = watch(open());

    assertThat(List.of(read(storage, 1), read(storage, 2), read(storage, Long.MAX_VALUE)))
        .usingRecursiveComparison()
        .isEqualTo(
            List.of(
                new Resource(1, bytes("witness"), new byte[0], 0),
                new Resource(2, bytes("witness 1"), bytes("updated twice"), 2),
                new Resource(Long.MAX_VALUE, bytes("witness"), bytes("large".repeat(600)), 0)));
    assertThat(database.count("ulda_resources")).isEqualTo(3);
    write(storage, 2, "and once more");
    other.awaitVersions(3L);
    await().until(() -> database.count("ulda_log") == 0 && database.count("ulda_members") == 1);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aDatabaseOfAFormatWithOwnersOpensWhole(int format) throws Exception {
    load(database, format);
    PostgresStorage storage = open();

    assertThat(export(storage, null))
        .usingRecursiveComparison()
        .ignoringCollectionOrder()
        .isEqualTo(
            List.of(
                new PortableRecord(new Resource(1, bytes("witness"), new byte[0], 0), null),
                new PortableRecord(
                    new Resource(2, bytes("witness"), bytes("owned"), 2, "ann"),
                    Instant.parse("2020-01-01T00:00:00.001Z"),
                    format == 2 ? null : Instant.parse("2999-01-02T03:04:05.678Z")),
                new PortableRecord(
                    new Resource(
                        Long.MAX_VALUE,
                        bytes("witness"),
                        bytes("large".repeat(600)),
                        0,
                        "Zo\u00eb"),
                    Instant.parse("2020-01-02T00:00:00Z"))));
    write(storage, 2, "and once more");
    assertThat(owned(storage).listUsage(null, 9))
        .containsExactly(new OwnerUsage("Zo\u00eb", 1, 3000), new OwnerUsage("ann", 1, 13));
    await().until(() -> database.count("ulda_log") + database.count("ulda_members") == 0);
  }

  @Test
  void aSchemaWithAnAwkwardNameWorks() throws Exception {
    String name = "\"" + database.schema() + " It's ?;$$\"";
    database.execute("CREATE SCHEMA " + name);
    closeLater(() -> database.execute("DROP SCHEMA " + name + " CASCADE"));
    PostgresStorage storage = open(database.url() + "&currentSchema=" + name, DEFAULTS);

    write(storage, create(storage, "older", "ann"), "new");

    assertThat(owned(storage).listByOwner("ann", 0, 0, 9)).hasSize(1);
    assertThat(database.count(name + ".ulda_resources WHERE payload = 'new'")).isOne();
  }

  @Test
  void existingTablesWinOverAnEarlierSchemaOfTheSearchPath() {
    long id = create(open(), "kept");
    String path = closeLater(TestDatabase.create()).schema() + "," + database.schema();

    assertThat(payload(open(database.url() + "&currentSchema=" + path, DEFAULTS), id))
        .isEqualTo("kept");
  }

  @Test
  void eachMistakeGetsOneLineThatNamesIt() {
    TcpProxy gone = proxy();
    gone.close();
    TcpProxy silent = proxy();
    silent.blackHole();

    assertThat(opening(urlVia(gone)))
        .hasMessageContainingAll("127.0.0.1:" + gone.port(), "no connection could be made");
    assertThat(failure(() -> open(urlVia(silent), SHORT_CALLS)))
        .hasMessageContaining("no connection could be made");
    assertThat(opening(database.url() + "&user=stranger")).hasMessageContaining("not accepted");
    assertThat(opening(database.url() + "&dbname=absent"))
        .hasMessageContaining("the database does not exist");
    assertThat(opening(database.url() + "&currentSchema=absent")).hasMessageContaining("no schema");
  }

  @Test
  void settingsOutOfRangeAreRefusedByName() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DEFAULTS.withConnections(0))
        .withMessageContaining("connections");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DEFAULTS.withFeedTimeout(Duration.ofMillis(499)))
        .withMessageContaining("feedTimeout");
  }

  @Test
  void noThreadOutlivesACloseOrAFailedOpen() {
    Set<Thread> before = threads();
    PostgresStorage own = open();
    PostgresStorage hosted = closeLater(PostgresStorage.open(database.dataSource()));
    watch(own);
    watch(hosted);
    assertThat(threads()).hasSizeGreaterThan(before.size());

    own.close();
    hosted.close();
    opening(database.url() + "&currentSchema=absent");

    assertThat(threads()).isSubsetOf(before);
    assertThat(failure(() -> create(own, "late"))).hasMessageContaining("closed");
  }

  private static StorageException opening(String url) {
    return failure(() -> PostgresStorage.open(url));
  }

  private static Set<Thread> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("ulda-postgres"))
        .collect(Collectors.toSet());
  }
}
