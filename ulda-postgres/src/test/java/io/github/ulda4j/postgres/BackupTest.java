package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.storage.OwnerUsage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the manual's own commands, if PostgreSQL's client programs are installed. */
class BackupTest extends Fixtures {
  @AutoClose private static final TestCluster CLUSTER = TestCluster.start("off");

  private final TestDatabase hosted = TestDatabase.inPublicOfNewDatabase(CLUSTER);
  @TempDir Path directory;

  @BeforeEach
  void requirePrograms() throws Exception {
    assumeTrue(
        run("pg_dump -s DATABASE > schema.sql && psql -v ON_ERROR_STOP=1 -f schema.sql DATABASE")
            == 0,
        "no pg_dump and psql that suit this server");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestoreSetsTheRecordsBackAndLeavesTheHostsTablesAlone(boolean wholeSchema)
      throws Exception {
    PostgresStorage storage = open(hosted.url(), DEFAULTS);
    Watcher watcher = watch(storage);
    long id = create(storage, "backed up", "ann");
    hosted.execute("CREATE TABLE orders AS SELECT 1");
    String backup =
        wholeSchema ? "pg_dump -Fc -n SCHEMA -f ulda.dump DATABASE" : fromManual("pg_dump -Fc");
    assertThat(run(backup)).isZero();
    write(storage, id, "later");
    long later = create(storage, "later", "bob");
    hosted.execute("INSERT INTO orders VALUES (2)");

    assertThat(run(fromManual("pg_restore -"))).isZero();

    assertThat(payload(storage, id)).isEqualTo("backed up");
    assertThat(read(storage, later)).isNull();
    assertThat(hosted.count("orders")).isEqualTo(2);
    assertThat(owned(storage).listUsage(null, 9)).containsExactly(new OwnerUsage("ann", 1, 9));
    await().until(() -> watcher.losses.get() > 0);
  }

  @Test
  void aDumpOfTheFirstFormatRestoresWithNoOwnersAndNoUsage() throws Exception {
    PostgresStorage storage = upgradeAfter(1, fromManual("pg_dump -Fc"));

    assertThat(run(fromManual("pg_restore -"))).isZero();

    assertThat(payload(storage, 2)).isEqualTo("updated twice");
    assertThat(owned(storage).listByOwner(null, 0, 0, 9)).hasSize(3);
    assertThat(owned(storage).listUsage(null, 9)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aWholeSchemaOfAnEarlierFormatThatIsRestoredOverThisOneMigratesAgain(int format)
      throws Exception {
    upgradeAfter(format, "pg_dump -Fc -n SCHEMA -f ulda.dump DATABASE").close();

    run("pg_restore --clean --if-exists -d DATABASE ulda.dump");
    PostgresStorage storage = open(hosted.url(), DEFAULTS);

    assertThat(owned(storage).assign(new long[] {2}, "bob")).hasSize(1);
    assertThat(usage(storage, "bob").records()).isOne();
    assertThat(hosted.miscountedOwners()).isNull();
    Watcher watcher = watch(open(hosted.url(), DEFAULTS));
    write(storage, 2, "new");
    watcher.awaitVersions(3L);
  }

  @Test
  void aDumpWithoutOurTableRestoresNothing() throws Exception {
    PostgresStorage storage = open(hosted.url(), DEFAULTS);
    long id = create(storage, "kept");
    hosted.execute("CREATE TABLE orders AS SELECT 1");
    assertThat(run("pg_dump -Fc -t orders -f ulda.dump DATABASE")).isZero();

    assertThat(run(fromManual("pg_restore -"))).isNotZero();

    assertThat(payload(storage, id)).isEqualTo("kept");
  }

  @ParameterizedTest
  @CsvSource({"0,", "0,SELECT", "0,'USAGE, SELECT'", "0,ALL", "1,", "2,"})
  void aRoleThatMayReadNewTablesCanDumpTheWholeDatabase(int format, String onSequences)
      throws Exception {
    String role = hosted.server().database();
    hosted.execute(
        "CREATE USER %1$s; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO %1$s"
            .formatted(role));
    if (onSequences != null) {
      hosted.execute("ALTER DEFAULT PRIVILEGES GRANT " + onSequences + " ON SEQUENCES TO " + role);
    }
    if (format > 0) {
      load(hosted, format);
    }

    open(hosted.url(), DEFAULTS);

    assertThat(run("pg_dump -f all.sql --role " + role + " DATABASE")).isZero();
  }

  private PostgresStorage upgradeAfter(int format, String backup) throws Exception {
    load(hosted, format);
    assertThat(run(backup)).isZero();
    PostgresStorage storage = open(hosted.url(), DEFAULTS);
    owned(storage).assign(new long[] {2}, "ann");
    return storage;
  }

  private static String fromManual(String start) throws IOException {
    Matcher command =
        Pattern.compile(start + "[^`]*")
            .matcher(Files.readString(Path.of("../docs/operations.md")));
    assertThat(command.find()).isTrue();
    return command.group();
  }

  private int run(String command) throws Exception {
    String url =
        "postgres://postgres@" + hosted.server().hosts() + "/" + hosted.server().database();
    return new ProcessBuilder(
            "sh", "-c", command.replace("SCHEMA", "public").replace("DATABASE", url))
        .directory(directory.toFile())
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start()
        .waitFor();
  }
}
