package io.github.ulda4j.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StorageException.Kind;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** URLs that list several hosts. These do not replicate, so a record shows where it was written. */
class FailoverTest extends Fixtures {
  @AutoClose private static final TestCluster PRIMARY = TestCluster.start("off");

  private final TestCluster cluster = closeLater(TestCluster.start("off"));
  private final TestDatabase first = TestDatabase.on(cluster);
  private final TestDatabase second = TestDatabase.on(PRIMARY);

  @Test
  void aStandbyIsPassedOverAndIsNotEnoughOnItsOwn() throws Exception {
    open(url(first), DEFAULTS).close();
    long id = create(open(url(second), DEFAULTS), "acknowledged");
    Files.createFile(cluster.dataDirectory().resolve("standby.signal"));
    cluster.restart();

    assertThat(read(open(url(first, second), DEFAULTS), id)).isNotNull();
    assertThat(failure(() -> open(url(first), DEFAULTS)))
        .hasMessageContainingAll(first.server().hosts(), "writable primary");
  }

  @Test
  void aWriteToAHostThatTurnedReadOnlyIsUnavailableAndThePoolMovesOn() {
    long moved = create(open(url(second), DEFAULTS), "old");
    // A sweep would be refused before the test's write is.
    PostgresStorage storage =
        open(url(first, second), DEFAULTS.withFeedTimeout(Duration.ofDays(1)));
    Mutation update = update(storage, create(storage, "old"), "new");
    first.execute("ALTER SYSTEM SET default_transaction_read_only = on");
    first.execute("SELECT pg_reload_conf()");
    await().until(() -> first.query("SHOW transaction_read_only").equals("on"));

    StorageException failure = failure(() -> storage.apply(List.of(update)));

    assertThat(failure).hasMessageContaining("25006");
    assertThat(failure.kind()).isEqualTo(Kind.UNAVAILABLE);
    await().until(() -> first.count("pg_stat_activity WHERE application_name = 'ulda4j'") == 0);
    write(storage, moved, "new");
  }

  private static String url(TestDatabase... hosts) {
    return Stream.of(hosts)
        .map(host -> host.server().hosts())
        .collect(joining(",", "postgres://postgres@", "/postgres"));
  }
}
