package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.storage.OwnerUsage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Logical replication copies rows, but neither sequences nor the numbers of transactions. */
class MoveTest extends Fixtures {
  @AutoClose private static final TestCluster OLD = TestCluster.start("off");
  @AutoClose private static final TestCluster NEW = TestCluster.start("off");

  private final TestDatabase source = TestDatabase.inPublicOfNewDatabase(OLD);
  private final TestDatabase target = TestDatabase.inPublicOfNewDatabase(NEW);

  @BeforeAll
  static void makeTheOldClusterOld() {
    TestDatabase old = TestDatabase.on(OLD);
    old.execute("ALTER SYSTEM SET wal_level = logical");
    OLD.restart();
    old.execute(
        "DO $$ BEGIN FOR i IN 1..20000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
  }

  @BeforeEach
  void createTheTables() {
    open(source.url(), DEFAULTS).close();
    open(target.url(), DEFAULTS).close();
  }

  @Test
  void watchersHearOfWritesToACopyOfEveryTableThatKilledServersLeft() {
    TcpProxy readersLink = closeLater(new TcpProxy(source.address()));
    TcpProxy writersLink = closeLater(new TcpProxy(source.address()));
    PostgresOptions options = DEFAULTS.withFeedTimeout(SHORT_FEED.feedTimeout().multipliedBy(2));
    watch(open(source.urlVia(readersLink.port()), options));
    PostgresStorage oldWriter = open(source.urlVia(writersLink.port()), DEFAULTS);
    long id = create(oldWriter, "old");
    readersLink.refuse();
    for (int i = 0; i < 5; i++) {
      write(oldWriter, id, "never read");
    }
    writersLink.refuse();
    copyEveryTable();
    assertThat(target.count("ulda_log")).isEqualTo(5);

    PostgresStorage writer = open(target.url(), SHORT_FEED);
    Watcher watcher = watch(open(target.url(), SHORT_FEED));
    await().until(() -> target.count("ulda_log") == 0 && target.count("ulda_members") == 1);
    long beats = Long.parseLong(target.query("SELECT beats FROM ulda_members"));
    await().until(() -> target.count("ulda_members WHERE beats > " + (beats + 5)) == 1);
    write(writer, id, "new");

    watcher.awaitVersions(6L);
    await().until(() -> target.count("ulda_log") == 0);
  }

  @Test
  void theManualsMoveBringsRecordsOwnersAndUsage() throws IOException {
    PostgresStorage old = open(source.url(), DEFAULTS);
    long id = create(old, "old", "ann");

    moveAsTheManualSays(old, id);

    PostgresStorage moved = open(target.url(), DEFAULTS);
    assertThat(payload(moved, id)).isEqualTo("written meanwhile");
    assertThat(usage(moved, "ann")).isEqualTo(new OwnerUsage("ann", 1, 17));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterTheManualsMoveAConsumerGoesOnWhereItStopped(boolean firstStartHadIt) throws Exception {
    if (firstStartHadIt) {
      journal(open(target.url(), DEFAULTS)).register("billing", 100);
    }
    PostgresStorage old = open(source.url(), DEFAULTS);
    journal(old).register("billing", 100);
    long id = create(old, "old", "ann");
    List<JournalEntry> entries = new ArrayList<>();
    journal(old).deliver("billing", entries::addAll);

    moveAsTheManualSays(old, id);
    PostgresStorage moved = open(target.url(), DEFAULTS);
    write(moved, id, "by a server that was not given the consumer");
    journal(moved).deliver("billing", entries::addAll);

    assertThat(entries).extracting(JournalEntry::version).containsExactly(0L, 1L, 2L);
  }

  private void moveAsTheManualSays(PostgresStorage old, long writtenMeanwhile) throws IOException {
    source.execute(fromManual("CREATE PUBLICATION"));
    target.execute(fromManual("TRUNCATE ulda_"));
    target.execute(fromManual("CREATE SUBSCRIPTION").replace("OLD_DATABASE", sourceUrl()));
    awaitFirstCopy();
    write(old, writtenMeanwhile, "written meanwhile");
    old.close();
    await().until(() -> target.count("ulda_resources WHERE version = 1") == 1);
    target.execute(fromManual("DROP SUBSCRIPTION"));
    target.execute(fromManual("CALL ulda_recount\\(\\);"));
  }

  private void awaitFirstCopy() {
    await()
        .until(() -> target.count("pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r')") == 0);
  }

  private static Journal journal(PostgresStorage storage) {
    return Administration.of(storage).journal();
  }

  private void copyEveryTable() {
    source.execute("CREATE PUBLICATION everything FOR ALL TABLES");
    target.execute(
        target.query(
            "SELECT 'TRUNCATE ' || string_agg(tablename, ', ') FROM pg_tables"
                + " WHERE schemaname = 'public'"));
    target.execute(
        "CREATE SUBSCRIPTION copy CONNECTION '%s' PUBLICATION everything".formatted(sourceUrl()));
    awaitFirstCopy();
    target.execute("DROP SUBSCRIPTION copy");
  }

  private String sourceUrl() {
    return "postgres://postgres@" + source.server().hosts() + "/" + source.server().database();
  }

  private static String fromManual(String start) throws IOException {
    Matcher statement =
        Pattern.compile(start + "[^`]*")
            .matcher(Files.readString(Path.of("../docs/operations.md")));
    assertThat(statement.find()).isTrue();
    return statement.group();
  }
}
