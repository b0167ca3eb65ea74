package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.Users.logIn;
import static io.github.ulda4j.examples.standalone.Users.serverWithLogin;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Collections;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands, beside a server on SQLite that runs throughout and that no test changes. */
class CommandsIT extends JarRuns {
  private static final String USAGE = "ann\t2\t30\nzoë\t1\t5\n";

  @TempDir static Path data;
  private static ServerProcess server;
  private static OwnedRecord note;

  @BeforeAll
  static void start() {
    server = serverWithLogin("--data", data.toString()).start();
    try (UldaClient ann = logIn(server, "ann");
        UldaClient zoe = logIn(server, "zoë")) {
      note = ann.create(OwnedRecord.random(1));
      ann.update(note.advance(new byte[10]));
      ann.create(OwnedRecord.random(20));
      zoe.create(OwnedRecord.random(5));
    }
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void usagePrintsALineForEachOwnerAndNothingElse() throws Exception {
    assertThat(run("usage", "--data", data)).isEqualTo(new Result(0, USAGE, ""));
    assertThat(run("usage", "--owner", "bob", "--data", data).output()).isEqualTo("bob\t0\t0\n");
  }

  @Test
  void recordsMoveFromSqliteToPostgresWhereAllCommandsWorkBesideAServer() throws Exception {
    run("export", "all", "--data", data).assertDone("exported 3 records");

    try (TestDatabase database = TestDatabase.create();
        ServerProcess target = serverWithLogin("--database", database.url()).start();
        UldaClient ann = logIn(target, "ann")) {
      String url = database.url();
      run("import", "all", "--database", url).assertDone("imported 3 records into PostgreSQL");
      assertThat(run("usage", "--database", url)).isEqualTo(new Result(0, USAGE, ""));
      assertThat(ann.read(note.id())).containsExactly(note.current());
      ann.update(note.candidate());
      run("import", "all", "--database", url).assertFailed(1, "exist");

      run("erase", "ann", "--database", url).assertDone("erased 2 records");
      assertThat(ann.awaitChange().deleted()).contains(note.id());
      run("export", "rest", "--database", url).assertDone("exported 1 record ");
    }
  }

  @Test
  void oneOwnerCanBeExportedImportedAndErased() throws Exception {
    run("export", "ann", "--owner", "ann", "--data", data).assertDone("exported 2 records");
    run("import", "ann", "--data", "copy").assertDone("imported 2 records");
    assertThat(run("usage", "--data", "copy").output()).isEqualTo("ann\t2\t30\n");

    run("erase", "ann", "--data", "copy").assertDone("erased 2 records");
    assertThat(run("usage", "--data", "copy")).isEqualTo(new Result(0, "", ""));
  }

  @Test
  void recordsFromBeforeTheLoginAreAssignedOneByOneOrAllTogether() throws Exception {
    long[] ids;
    try (SqliteStorage storage = SqliteStorage.open(directory.resolve("old"))) {
      ids = storage.create(Collections.nCopies(2500, new NewResource(new byte[1], new byte[2])));
    }

    run("assign", "bob", ids[0], 1, "--data", "old").assertFailed(1, "ID number 2");
    run("assign", "ann", ids[1], ids[2], "--data", "old").assertDone("assigned 2 records");
    run("assign", "zoe", "unowned", "--data", "old").assertDone("assigned 2498 records");

    assertThat(run("usage", "--data", "old").output()).isEqualTo("ann\t2\t4\nzoe\t2498\t4996\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"assign ann", "assign ann 0", "assign ann 1 unowned", "assign 7 ann"})
  void anAssignmentThatDoesNotSayWhichRecordsIsRefused(String command) throws Exception {
    run((Object[]) command.split(" ")).assertFailed(2, "expected assign OWNER");
  }

  @Test
  void onPostgresAssignAndDisconnectReachARunningServer() throws Exception {
    try (TestDatabase database = TestDatabase.create();
        ServerProcess target = serverWithLogin("--database", database.url()).start();
        UldaClient ann = logIn(target, "ann");
        UldaClient bob = logIn(target, "bob");
        UldaClient zoe = logIn(target, "zoë")) {
      OwnedRecord gift = ann.create(OwnedRecord.random());

      run("assign", "bob", gift.id(), "--database", database.url()).assertDone("assigned 1 record");
      run("disconnect", "zoë", "--database", database.url()).assertDone("told the servers");

      ann.awaitDisconnect();
      zoe.awaitDisconnect();
      assertThat(bob.read(gift.id())).containsExactly(gift.current());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"usage", "export new", "import all", "erase ann", "journal billing"})
  void noCommandMigratesTheTablesThatOldServersMayBeUsing(String command) throws Exception {
    run("export", "all", "--data", data).assertDone("exported 3 records");
    try (TestDatabase database = TestDatabase.create()) {
      database.execute("CREATE TABLE ulda_schema AS SELECT 2 AS version");

      run((Object[]) (command + " --database " + database.url()).split(" "))
          .assertFailed(1, "upgrade the servers first");
    }
  }

  @Test
  void aDashIsAStandardStream() throws Exception {
    File pipe = directory.resolve("pipe").toFile();
    assertThat(finish(jar("export", "-", "--data", data).redirectOutput(pipe)).status()).isZero();

    finish(jar("import", "-", "--data", "copy").redirectInput(pipe)).assertDone("imported 3");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void outputThatCannotBeWrittenIsAFailure() throws Exception {
    File full = new File("/dev/full");

    finish(jar("usage", "--data", data).redirectOutput(full)).assertFailed(1, "cannot print");
    finish(jar("export", "-", "--data", data).redirectOutput(full))
        .assertFailed(1, "cannot export");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aTerminalShowsProgress() throws Exception {
    assumeTrue(Files.exists(Path.of("/usr/bin/script")), "script makes the terminal");
    ProcessBuilder export = jar("export", "all", "--data", data);
    String line = export.command().stream().map(word -> "'" + word + "'").collect(joining(" "));

    Result result = finish(export.command("/usr/bin/script", "-qec", line, "/dev/null"));

    assertThat(result.output())
        .containsPattern("\rExported \\d records?\\.{3}\r +\rulda4j: exported");
  }

  @Test
  void onSqliteNothingIsChangedBesideAServer() throws Exception {
    run("export", "all", "--data", data).assertDone("exported");

    run("erase", "ann", "--data", data).assertFailed(1, "another");
    run("import", "all", "--data", data).assertFailed(1, "another");
    run("assign", "bob", note.id(), "--data", data).assertFailed(1, "another");
    run("disconnect", "ann", "--data", data).assertFailed(2, "restart the server");
  }

  @Test
  void anExportReplacesNoFileAndMakesNoDirectory() throws Exception {
    Path precious = Files.writeString(directory.resolve("precious"), "mine");

    run("export", precious, "--data", data).assertFailed(1, "exists already");
    run("export", "nowhere/all", "--data", data).assertFailed(1, "no such file or directory");

    assertThat(precious).hasContent("mine");
    assertThat(directory.toFile().list()).containsExactly("precious");
  }

  @ParameterizedTest
  @ValueSource(strings = {"usage", "erase ann", "export all", "import absent"})
  void aMistypedDirectoryLeavesNothingBehind(String command) throws Exception {
    run((Object[]) (command + " --data typo").split(" ")).assertFailed(1, " no ");

    assertThat(directory).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"usage", "erase ann", "export all"})
  void aSchemaWithoutTheTablesIsAFailureAndStaysEmpty(String command) throws Exception {
    try (TestDatabase typo = TestDatabase.create()) {
      run((Object[]) (command + " --database " + typo.url()).split(" "))
          .assertFailed(1, "no ulda4j tables in the schema " + typo.schema());

      assertThat(typo.count("pg_tables WHERE schemaname = current_schema()")).isZero();
      assertThat(directory).isEmptyDirectory();
    }
  }

  @Test
  void anImportCreatesTheTables() throws Exception {
    run("export", "all", "--data", data).assertDone("exported");

    try (TestDatabase fresh = TestDatabase.create()) {
      run("import", "all", "--database", fresh.url()).assertDone("imported 3 records");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"usage", "erase ann", "export all"})
  void aDirectoryWithNoDatabaseOrAnEmptyFileIsAFailureAndStaysAsItIs(String command)
      throws Exception {
    Object[] words = (command + " --data .").split(" ", -1);
    run(words).assertFailed(1, " no ");
    Path empty = Files.createFile(directory.resolve("ulda.db"));
    run(words).assertFailed(1, " no ");

    assertThat(directory.toFile().list()).containsExactly("ulda.db");
    assertThat(empty).isEmptyFile();
  }

  @ParameterizedTest
  @ValueSource(strings = {"usage", "erase ann", "export all", "import -", "--port 0"})
  void anotherProgramsDatabaseIsNamedAndStaysAsItIs(String command) throws Exception {
    Path file = directory.resolve("ulda.db");
    try (Connection other = DriverManager.getConnection("jdbc:sqlite:" + file);
        Statement statement = other.createStatement()) {
      statement.execute("CREATE TABLE notes (text)");
    }
    byte[] before = Files.readAllBytes(file);
    File input = Files.createFile(streams.resolve("input")).toFile();

    finish(jar((Object[]) (command + " --data .").split(" ")).redirectInput(input))
        .assertFailed(1, "ulda.db is another program's SQLite database");

    assertThat(file).hasBinaryContent(before);
  }

  @Test
  void aCutFileImportsNothingAndLeavesNoNewStore() throws Exception {
    run("export", "all", "--data", data).assertDone("exported");
    byte[] whole = Files.readAllBytes(directory.resolve("all"));
    Files.write(directory.resolve("cut"), Arrays.copyOf(whole, whole.length - 1));
    Files.createDirectory(directory.resolve("old"));

    run("import", "cut", "--data", "new").assertFailed(1, "cannot import cut: ");
    run("import", "cut", "--data", "old").assertFailed(1, "cannot import cut: ");

    assertThat(directory.resolve("new")).doesNotExist();
    assertThat(run("usage", "--data", "old")).isEqualTo(new Result(0, "", ""));
  }

  @Test
  void aCommandNeedsDurableStorage() throws Exception {
    run("usage", "--memory").assertFailed(2, "give --data or --database");
  }
}
