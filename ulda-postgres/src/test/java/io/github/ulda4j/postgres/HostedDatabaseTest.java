package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StorageException.Kind;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Databases as hosting providers and administrators set them up. Each test has one to itself. */
class HostedDatabaseTest extends Fixtures {
  private static final String DEFAULT_GRANTS =
      """
      ALTER DEFAULT PRIVILEGES %1$s GRANT ALL ON TABLES TO anon, reporting, PUBLIC;
      ALTER DEFAULT PRIVILEGES %1$s GRANT ALL ON SEQUENCES TO anon""";

  @AutoClose private static final TestCluster CLUSTER = TestCluster.start("off");

  private final TestDatabase hosted = TestDatabase.inPublicOfNewDatabase(CLUSTER);

  @BeforeAll
  static void createRoles() {
    TestDatabase.on(CLUSTER)
        .execute(
            """
            CREATE ROLE anon; CREATE ROLE app_group; CREATE USER reporting; CREATE USER backup;
            CREATE USER ulda_owner; CREATE USER ulda_server; CREATE USER app IN ROLE app_group""");
  }

  @ParameterizedTest
  @ValueSource(strings = {"IN SCHEMA public", ""})
  void defaultGrantsDoNotReachOurTables(String scope) {
    hosted.execute(DEFAULT_GRANTS.formatted(scope) + "; CREATE TABLE ulda_of_the_host ()");

    open(hosted.url(), DEFAULTS);

    assertThat(tablesOpenTo("anon")).isEqualTo("ulda_of_the_host");
    assertThat(tablesOpenTo("reporting")).isEqualTo("ulda_of_the_host");
  }

  @ParameterizedTest
  @ValueSource(strings = {"IN SCHEMA public", ""})
  void aRoleThatLogsInAndMayOnlyReadKeepsItsDefaultGrantAndEachRevocationIsLogged(String scope) {
    hosted.execute(
        """
        ALTER DEFAULT PRIVILEGES %1$s GRANT SELECT ON TABLES TO backup, anon, reporting;
        ALTER DEFAULT PRIVILEGES %1$s GRANT USAGE, SELECT ON SEQUENCES TO backup;
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT DELETE ON TABLES TO reporting"""
            .formatted(scope));
    LogCapture log = closeLater(new LogCapture());

    open(hosted.url(), DEFAULTS);

    assertThat(tablesOpenTo("backup")).isEqualTo(tablesOpenTo("postgres"));
    assertThat(tablesOpenTo("anon")).isNull();
    assertThat(tablesOpenTo("reporting")).isNull();
    assertThat(log.text.toString().lines().filter(line -> line.contains("WARNING: Revoked")))
        .satisfiesExactly(
            line -> assertThat(line).contains(" anon on ", "ulda_resources", "ulda_usage"),
            line -> assertThat(line).contains(" reporting on ", "ulda_resources"));
  }

  @Test
  void tablesOfTheFirstFormatLoseTheirDefaultGrantsAndKeepThoseMadeByHand() throws IOException {
    hosted.execute(DEFAULT_GRANTS.formatted("IN SCHEMA public"));
    load(hosted, 1);
    hosted.execute("GRANT SELECT ON ulda_schema TO app");

    open(hosted.url(), DEFAULTS).close();
    hosted.execute("GRANT SELECT ON ulda_log TO reporting");
    open(hosted.url(), DEFAULTS);

    assertThat(tablesOpenTo("anon")).isNull();
    assertThat(tablesOpenTo("app")).isEqualTo("ulda_schema");
    assertThat(tablesOpenTo("reporting")).isEqualTo("ulda_log");
  }

  @Test
  void theTablesThatAMigrationAddsGetTheGrantsOfTheRecordsAndNoDefaultOnes() throws IOException {
    load(hosted, 2);
    hosted.execute("UPDATE ulda_schema SET secured = 'ulda_resources'::regclass");
    hosted.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO backup");
    hosted.execute(DEFAULT_GRANTS.formatted("IN SCHEMA public"));

    open(hosted.url(), DEFAULTS);

    assertThat(tablesOpenTo("anon")).isNull();
    assertThat(tablesOpenTo("backup")).isEqualTo(tablesOpenTo("postgres"));
  }

  @Test
  void aRestoredTableLosesItsDefaultGrantsAgainAndRunningServersNotice() {
    hosted.execute(DEFAULT_GRANTS.formatted("IN SCHEMA public"));
    Watcher watcher = watch(open(hosted.url(), DEFAULTS));

    hosted.execute(
        "DROP TABLE ulda_resources; CREATE TABLE ulda_resources"
            + " (id bigint PRIMARY KEY, version bigint, witness bytea, payload bytea)");
    await().until(() -> watcher.losses.get() > 0);
    open(hosted.url(), DEFAULTS);

    assertThat(tablesOpenTo("anon")).isNull();
  }

  @Test
  void aSchemaThatTheHostExposesToARoleWithoutLoginIsNoDifferent() {
    hosted.execute(
        "CREATE SCHEMA api; ALTER DEFAULT PRIVILEGES IN SCHEMA api GRANT ALL ON TABLES TO anon;"
            + " CREATE TABLE api.ulda_of_the_host (); CREATE TABLE api.posts ()");

    open(hosted.url() + "&currentSchema=api", DEFAULTS);

    assertThat(tablesOpenTo("anon")).isEqualTo("ulda_of_the_host");
  }

  @Test
  void theTwoRolesOfTheManualWork() throws Exception {
    hosted.execute(
        """
        CREATE SCHEMA ulda AUTHORIZATION ulda_owner;
        GRANT USAGE ON SCHEMA ulda TO ulda_server;
        ALTER DEFAULT PRIVILEGES FOR ROLE ulda_owner IN SCHEMA ulda
          GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO ulda_server""");
    String url = hosted.url() + "&currentSchema=ulda&user=";
    open(url + "ulda_owner", DEFAULTS).close();
    Watcher watcher = watch(open(url + "ulda_server", SHORT_FEED));
    PostgresStorage storage = open(url + "ulda_server", DEFAULTS);

    write(storage, create(storage, "old"), "new");

    watcher.awaitVersions(1L);
    storage.checkReady();
    await().until(() -> hosted.count("ulda.ulda_log") == 0);
    watch(storage);
    administer(storage);
  }

  @Test
  void aRoleThatWasGrantedTheFirstFormatsTablesByHandCanUseTheNewOnes() throws Exception {
    load(hosted, 1);
    hosted.execute("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app");
    open(hosted.url(), DEFAULTS).close();

    administer(open(hosted.url() + "&user=app", DEFAULTS));
  }

  @Test
  void eachSettingThatGivesUpDurabilityIsNamedInTheLog() {
    hosted.execute("ALTER SYSTEM SET full_page_writes = off");
    hosted.execute("SELECT pg_reload_conf()");
    await().until(() -> hosted.query("SHOW full_page_writes").equals("off"));
    LogCapture log = closeLater(new LogCapture());

    open(hosted.url(), DEFAULTS);

    assertThat(log.text.toString()).contains("with fsync off", "with full_page_writes off");
  }

  @Test
  void theFirstStartWorksUnderAPublicationOfAllTables() throws Exception {
    hosted.execute("CREATE PUBLICATION everything FOR ALL TABLES");
    Watcher watcher = watch(open(hosted.url(), SHORT_FEED));
    PostgresStorage storage = open(hosted.url(), DEFAULTS);

    write(storage, create(storage, "old"), "new");

    watcher.awaitVersions(1L);
    await().until(() -> hosted.count("ulda_log") == 0);
    administer(storage);
  }

  @Test
  void aUserUnderSetRoleEndsItsSlowWrite() throws SQLException {
    PostgresStorage storage = openWithShortCalls(urlOfApp() + "&options=-c%20role=app_group");
    long id = create(storage, "old");

    timeOutAWriteTo(storage, id);

    awaitPayload(storage, id, "old");
  }

  @Test
  void aUserWhoMayNotEndBackendsLosesOnlyTheRecordsOfASlowWriteUntilItEnds() throws SQLException {
    hosted.execute("REVOKE EXECUTE ON FUNCTION pg_terminate_backend FROM PUBLIC");
    LogCapture log = closeLater(new LogCapture());
    PostgresStorage storage = openWithShortCalls(urlOfApp());
    long id = create(storage, "old");
    long other = create(storage, "other");

    Connection gate = timeOutAWriteTo(storage, id);

    assertThat(payload(storage, other)).isEqualTo("other");
    write(storage, other, "new");
    assertThat(failure(() -> read(storage, id)).kind()).isEqualTo(Kind.UNAVAILABLE);
    assertThat(log.text.toString()).contains("may not call pg_terminate_backend");
    gate.close();
    await().ignoreException(StorageException.class).until(() -> read(storage, id) != null);
  }

  @Test
  void anOldSnapshotDoesNotMakePollsAndSweepsVisitDeadRows() throws SQLException {
    int commits = 20_000;
    Watcher watcher = watch(open(hosted.url(), DEFAULTS.withFeedTimeout(Duration.ofSeconds(5))));
    PostgresStorage writer = open(hosted.url(), DEFAULTS);
    long id = create(writer, "old");
    Connection dump = closeLater(hosted.dataSource().getConnection());
    dump.setAutoCommit(false);
    dump.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    dump.createStatement().execute("SELECT count(*) FROM ulda_log");
    hosted.execute(
        """
        DO $$ BEGIN
          FOR i IN 1..%d LOOP INSERT INTO ulda_log DEFAULT VALUES; COMMIT; END LOOP; END $$"""
            .formatted(commits));
    await().until(() -> hosted.count("ulda_log") == 0);

    // Each measurement spans several polls and two sweeps.
    await()
        .untilAsserted(
            () -> {
              long before = rowsVisited();
              long beats = hosted.count("ulda_members, generate_series(1, beats)");
              await().until(() -> hosted.count("ulda_members WHERE beats > " + (beats + 3)) == 1);
              assertThat(rowsVisited() - before).isLessThan(commits);
            });
    write(writer, id, "new");
    watcher.awaitVersions(1L);
  }

  /** Inserts, updates and deletes in every table that ownership adds. */
  private static void administer(PostgresStorage storage) throws Exception {
    Administration administration = Administration.of(storage);
    owned(storage).importAll(source(Stream.of(portable(77, 1, "ann"))));
    write(storage, 77, "longer");
    administration.assign("bob", 77, create(storage, "new", "bob"));
    administration.disconnect("bob");
    assertThat(export(storage, "bob")).hasSize(2);
    assertThat(administration.erase("bob")).isEqualTo(2);
    assertThat(owned(storage).listUsage(null, 9)).isEmpty();
  }

  private long rowsVisited() {
    return Long.parseLong(
        hosted.query(
            "SELECT sum(idx_tup_read) FROM pg_stat_user_indexes" + " WHERE relname = 'ulda_log'"));
  }

  /** Returns the connection that holds the write up. */
  private Connection timeOutAWriteTo(PostgresStorage storage, long id) throws SQLException {
    hosted.execute(
        """
        CREATE TABLE gate (); GRANT ALL ON gate TO PUBLIC;
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
          AS $$ BEGIN LOCK public.gate; RETURN NULL; END $$;
        CREATE TRIGGER pause AFTER UPDATE ON ulda_resources
          FOR EACH ROW WHEN (new.payload = 'slow') EXECUTE FUNCTION pause()""");
    Connection gate = closeLater(hosted.dataSource().getConnection());
    gate.setAutoCommit(false);
    gate.createStatement().execute("LOCK gate");
    List<Mutation> slow = List.of(update(storage, id, "slow"));
    assertThat(failure(() -> storage.apply(slow)).kind()).isEqualTo(Kind.UNKNOWN);
    return gate;
  }

  private String urlOfApp() {
    open(hosted.url(), DEFAULTS).close();
    hosted.execute(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app_group");
    return hosted.url() + "&user=app";
  }

  private String tablesOpenTo(String role) {
    return hosted.query(
        """
        SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class
        WHERE relname LIKE 'ulda%%' AND relkind IN ('r', 'S')
          AND has_table_privilege('%s', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"""
            .formatted(role));
  }
}
