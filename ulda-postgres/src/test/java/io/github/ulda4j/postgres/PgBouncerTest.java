package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PgBouncerTest extends Fixtures {
  private String url;

  @BeforeEach
  void startPgBouncer() {
    url = database.urlVia(closeLater(PgBouncer.start(database)).port()) + "&sslmode=disable";
  }

  @Test
  void serversMigrateWriteAndFollowEachOtherThroughChangingSessions() throws Exception {
    PostgresStorage writer = open(url, DEFAULTS);
    Watcher watcher = watch(open(url, DEFAULTS));

    writeConcurrently(writer);

    watcher.awaitVersions(LongStream.rangeClosed(1, 30).boxed().toArray(Long[]::new));
    await().until(() -> watcher.changes.size() == 4 * 30);
    assertThat(watcher.losses).hasValue(0);
  }

  @Test
  void aHostsPoolWithTheDriversDefaultsWorks() throws Exception {
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setJdbcUrl(url.replace("currentSchema=" + database.schema(), ""));
    pool.setAutoCommit(false);

    writeConcurrently(closeLater(PostgresStorage.open(pool)));

    assertThat(database.count("ulda_resources")).isEqualTo(4);
  }

  @Test
  void aLargePayloadComesBackWhole() {
    PostgresStorage storage = open(url, DEFAULTS);
    long id = create(storage, "old");
    byte[] payload = new byte[(9 << 20) + 1];
    new Random(1).nextBytes(payload);

    assertThat(storage.apply(List.of(update(storage, id, payload)))).isTrue();
    assertThat(Arrays.mismatch(read(storage, id).payload(), payload)).isEqualTo(-1);
  }

  @Test
  void aStatementThatTimesOutIsFoundAndEnded() {
    PostgresStorage storage = openWithShortCalls(url);
    Mutation update = update(storage, create(storage, "old"), "slow");
    trigger("UPDATE", "PERFORM pg_sleep(100)");

    assertThat(failure(() -> storage.apply(List.of(update))).kind()).isEqualTo(Kind.UNKNOWN);
    assertThat(runningWrites()).isZero();
  }

  private void writeConcurrently(PostgresStorage storage) throws Exception {
    List<Future<Long>> writers =
        Stream.generate(
                () ->
                    inBackground(
                        () -> {
                          long id = create(storage, "old");
                          for (int i = 0; i < 30; i++) {
                            write(storage, id, "new");
                          }
                          return read(storage, id).version();
                        }))
            .limit(4)
            .toList();
    for (Future<Long> version : writers) {
      assertThat(version.get()).isEqualTo(30);
    }
  }
}
