package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.OwnerUsage;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A server of format 1 runs on through the migration. Its calls are made here as it makes them. */
class UpgradeTest extends Fixtures {
  private static final String INDEXES =
      "pg_index WHERE indrelid = 'ulda_resources'::regclass AND indisvalid";

  @BeforeEach
  void runAnOldServer() throws IOException {
    load(database, 1);
    database.execute("DELETE FROM ulda_members");
    database.execute("CALL ulda_join(5, 5, 0, 600000)");
  }

  @Test
  void theMigrationRewritesNoRow() {
    String places =
        "SELECT pg_relation_filenode('ulda_resources') || string_agg(xmin || ' ' || ctid, '' ORDER BY id) FROM ulda_resources";
    String before = database.query(places);

    open();

    assertThat(database.query(places)).isEqualTo(before);
    assertThat(database.count(INDEXES)).isEqualTo(2);
  }

  @Test
  void itGoesOnWritingWhileTheIndexesAreBuilt() throws Exception {
    Connection oldSnapshot = hold("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    Future<PostgresStorage> opening =
        inBackground(() -> open(database.url(), DEFAULTS.withTimeout(Duration.ofMinutes(1))));
    await()
        .until(
            () ->
                database.count(
                        "pg_stat_progress_create_index WHERE relid = 'ulda_resources'::regclass")
                    == 1);

    assertThat(oldUpdate(1, 0, "witness")).isNull();
    assertThat(payload(open(), 1)).isEqualTo("abcd");

    oldSnapshot.close();
    opening.get();
    assertThat(database.count(INDEXES)).isEqualTo(2);
  }

  @Test
  void anIndexThatWasLeftUnfinishedIsBuiltByTheNextStart() {
    open().close();
    database.execute(
        "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'ulda_resources_by_owner'::regclass;"
            + " UPDATE ulda_schema SET indexing_since = now() - interval '1 minute'");

    open();

    assertThat(database.count(INDEXES)).isEqualTo(2);
  }

  @Test
  void itsWritesToOwnedRecordsAreCountedAndReachNewServers() throws Exception {
    PostgresStorage storage = open();
    Watcher watcher = watch(storage);
    owned(storage).assign(new long[] {1, 2}, "ann");
    owned(storage).assign(new long[] {Long.MAX_VALUE}, "bob");
    database.execute("UPDATE ulda_resources SET written_millis = 0");

    assertThat(oldUpdate(2, 1, "stale")).isEqualTo("{2}");
    assertThat(oldUpdate(3, 0, "absent")).isEqualTo("{3}");
    assertThat(oldUpdate(2, 2, "witness 1")).isNull();
    assertThat(usage(storage, "ann")).isEqualTo(new OwnerUsage("ann", 2, 4));
    database.execute("CALL ulda_create(1, '0', '{3}', '{0}', '{1}', '{2}', 'wab')");
    database.execute(
        """
        CALL ulda_apply(1, '0', 5, 0, '{2,1}', '{9223372036854775807,3,1}', '{0,0,0}',
          '{witness,w,witness}', '{0,0,2}', '{0,1,1}', '{-1,1,3}', 'xaxabc', NULL)""");

    assertThat(owned(storage).listUsage(null, 9)).containsExactly(new OwnerUsage("ann", 2, 7));
    assertThat(database.miscountedOwners()).isNull();
    assertThat(database.count("ulda_resources WHERE written_millis > 0")).isEqualTo(2);
    await().until(() -> watcher.changes.stream().map(Change::id).distinct().count() == 4);
  }

  @Test
  void itHearsOfNewServersCommitsAndFindsNoBatchInANotice() throws Exception {
    PostgresStorage storage = open();
    owned(storage).assign(new long[] {2}, "ann");
    owned(storage).revoke("ann");
    write(storage, 2, "new");

    assertThat(
            database.query(
                "SELECT string_agg(batch_sizes::text, ' ' ORDER BY seq) FROM ulda_poll(5, 0, 4096)"))
        .isEqualTo("{} {} {1}");
    assertThat(database.count("ulda_read('{2}', 99) WHERE payload = 'new'")).isOne();
    assertThat(database.count("ulda_read_witnesses('{2}') WHERE version = 3")).isOne();
  }

  /** Writes four bytes, and returns the stale IDs. */
  private String oldUpdate(long id, long version, String witness) {
    return database.query(
        "CALL ulda_apply(1, '0', 5, 0, '{1}', '{%d}', '{%d}', '{%s}', '{0}', '{1}', '{4}', 'wabcd', NULL)"
            .formatted(id, version, witness));
  }
}
