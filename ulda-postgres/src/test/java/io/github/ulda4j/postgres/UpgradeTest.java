package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The migration from format 1, which passes through every later step. */
class UpgradeTest extends Fixtures {
  private static final String INDEXES =
      "pg_index WHERE indrelid = 'ulda_resources'::regclass AND indisvalid";

  @BeforeEach
  void loadTheFirstFormat() throws IOException {
    load(database, 1);
  }

  @Test
  void theMigrationRewritesNoRow() {
    String places =
        "SELECT pg_relation_filenode('ulda_resources') || string_agg(xmin || ' ' || ctid, '' ORDER BY id) FROM ulda_resources";
    String before = database.query(places);

    open();

    assertThat(database.query(places)).isEqualTo(before);
    assertThat(database.count(INDEXES)).isEqualTo(3);
  }

  @Test
  void theMigrationIsLogged() {
    try (LogCapture log = new LogCapture()) {
      open();

      assertThat(log.text).contains("Migrated the tables from format 1 to format 3");
    }
  }

  @Test
  void aMigrationThatCannotLockTheTablesSaysThatNothingChanged() throws Exception {
    hold("LOCK ulda_resources IN ACCESS SHARE MODE");

    assertThatThrownBy(this::open).hasMessageContaining("the tables are unchanged");
    assertThat(database.count("ulda_schema WHERE version = 1")).isOne();
  }

  @Test
  void aToolLeavesTheTablesOfRunningOldServersAlone() {
    assertThatThrownBy(() -> PostgresStorage.openExisting(database.url(), DEFAULTS))
        .hasMessageContaining("upgrade the servers first");
    assertThat(database.count("ulda_schema WHERE version = 1")).isOne();
  }

  @Test
  void otherServersWriteWhileTheFirstBuildsTheIndex() throws Exception {
    Connection oldSnapshot = hold("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    Future<PostgresStorage> opening =
        inBackground(() -> open(database.url(), DEFAULTS.withTimeout(Duration.ofMinutes(1))));
    await()
        .until(
            () ->
                database.count(
                        "pg_stat_progress_create_index WHERE relid = 'ulda_resources'::regclass")
                    == 1);

    write(open(), 1, "new");

    oldSnapshot.close();
    opening.get();
    assertThat(database.count(INDEXES)).isEqualTo(3);
  }

  @Test
  void anIndexThatWasLeftUnfinishedIsBuiltByTheNextStart() {
    open().close();
    database.execute(
        "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'ulda_resources_by_owner'::regclass;"
            + " UPDATE ulda_schema SET indexing_since = now() - interval '1 minute'");

    open();

    assertThat(database.count(INDEXES)).isEqualTo(3);
  }

  /**
   * The current format is not migrated. So once that is released, this fails for a change to the
   * schema that comes without a new format.
   */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void eachStoredFormatOpensWithTheRoutinesColumnsAndIndexesOfANewSchema(int format)
      throws IOException {
    String contents =
        """
        SELECT string_agg(replace(item, current_schema(), ''), E'\\n' ORDER BY item) FROM (
          SELECT oid::regprocedure || ' ' || md5(replace(pg_get_functiondef(oid), current_schema(), ''))
          FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
          UNION ALL
          SELECT concat_ws(' ', table_name, column_name, data_type) FROM information_schema.columns
          WHERE table_schema = current_schema()
          UNION ALL
          SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()) s (item)""";
    TestDatabase stored = closeLater(TestDatabase.create());
    TestDatabase fresh = closeLater(TestDatabase.create());
    load(stored, format);

    open(stored.url(), DEFAULTS);
    open(fresh.url(), DEFAULTS);

    assertThat(stored.query(contents).lines())
        .anyMatch(item -> item.startsWith("ulda_poll"))
        .containsExactlyInAnyOrderElementsOf(fresh.query(contents).lines().toList());
  }
}
