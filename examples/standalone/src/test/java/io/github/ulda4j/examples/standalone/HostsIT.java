package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.Quota;
import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.NewResource;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The jar on hosts as they are: with a JVM that logs, with no locale, and with several users. */
@EnabledOnOs(OS.LINUX)
class HostsIT extends JarRuns {
  private static final int SERVICE = 54_321;
  private static final int STRANGER = 54_322;

  @Test
  void anExportToStandardOutputCanBeImportedThoughTheJvmLogsThere() throws Exception {
    fill("data", 400, 100_000);
    File backup = directory.resolve("backup").toFile();
    ProcessBuilder export = jar("export", "-", "--data", "data").redirectOutput(backup);
    export.command().addAll(1, List.of("-Xlog:gc*", "-Xmn8m"));

    assertThat(finish(export).status()).isZero();

    run("import", backup, "--data", "copy").assertDone("imported 400 records");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--port 0", "import -"})
  void aWorkingDirectoryThatTheLocaleCannotSpellIsRefused(String words) throws Exception {
    ProcessBuilder jar = jar((Object[]) words.split(" ")).redirectInput(new File("/dev/null"));

    finish(inBureauWithNoLocale(jar)).assertFailed(2, "LC_ALL");

    assertThat(directory.toFile().list()).hasSize(1);
  }

  @Test
  void anEmbeddedServerThatCouldServeNobodyThereDoesNotStart() throws Exception {
    assumeTrue(Runtime.version().feature() < 24, "later versions of Java can log there");
    ProcessBuilder host = jar();
    List<String> command = host.command();
    Path tests = Path.of(Host.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    command.set(command.size() - 2, "-cp");
    command.set(command.size() - 1, command.get(command.size() - 1) + ":" + tests);
    command.add(Host.class.getName());

    Result result = finish(inBureauWithNoLocale(host));

    assertThat(result.errors()).contains("LC_ALL");
    assertThat(result.status()).isOne();
  }

  /** Starts an embedded server, and stops it again. */
  static final class Host {
    private Host() {}

    public static void main(String[] args) {
      try (UldaServer server = UldaServer.builder().storage(new InMemoryStorage()).build()) {
        server.listen("127.0.0.1", 0);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rwxrwxrwx", "rwxr-xr-x"})
  void anotherUserReadsAStoppedStoreAndLeavesNothingInIt(String mode) throws Exception {
    Path data = fill("data", 2, 5);
    giveToService(data);
    Files.setPosixFilePermissions(data, PosixFilePermissions.fromString(mode));

    assertThat(runAs(STRANGER, "usage", "--data", data))
        .isEqualTo(new Result(0, "ann\t2\t10\n", ""));
    runAs(STRANGER, "export", streams.resolve("backup"), "--data", data).assertDone("exported 2");

    runAs(SERVICE, "erase", "ann", "--data", data).assertDone("erased 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"service", "service/new/data"})
  void whatRootImportsIntoTheServicesDirectoryIsTheServices(String data) throws Exception {
    run("export", "backup", "--data", fill("old", 2, 5)).assertDone("exported");
    giveToService(Files.createDirectory(directory.resolve("service")));

    run("import", "backup", "--data", data).assertDone("imported 2");

    runAs(SERVICE, "erase", "ann", "--data", data).assertDone("erased 2");
  }

  @Test
  void aFileThatTheServiceCannotWriteIsNamedAtItsStart() throws Exception {
    Path data = fill("data", 1, 5);
    giveToService(data);
    Files.createFile(data.resolve("ulda.db-shm"));

    runAs(SERVICE, "--data", data).assertFailed(1, "ulda.db-shm belongs to root");
  }

  private Path fill(String name, int records, int bytes) {
    Path data = directory.resolve(name);
    try (SqliteStorage storage = SqliteStorage.open(data)) {
      storage.create(
          Collections.nCopies(
              records, new NewResource(new byte[1], new byte[bytes], "ann", Quota.UNLIMITED)));
    }
    return data;
  }

  /** A shell makes the directory, since this JVM may have no locale either. */
  private static ProcessBuilder inBureauWithNoLocale(ProcessBuilder jar) {
    jar.environment().keySet().removeIf(name -> name.matches("LANG.*|LC_.*"));
    String script = "d=$(printf 'b\\303\\274ro'); mkdir $d && cd $d && exec \"$@\"";
    jar.command().addAll(0, List.of("sh", "-c", script, "sh"));
    return jar;
  }

  private void giveToService(Path top) throws IOException {
    assumeTrue(Files.getAttribute(directory, "unix:uid").equals(0), "only root can change users");
    assumeTrue(Files.exists(Path.of("/usr/bin/setpriv")), "setpriv changes the user");
    try (Stream<Path> files = Files.walk(top)) {
      for (Path file : files.toList()) {
        Files.setAttribute(file, "unix:uid", SERVICE);
      }
    }
  }

  /** The user gets a copy of the jar, because the build's directory may be closed to it. */
  private Result runAs(int user, Object... words) throws Exception {
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.setPosixFilePermissions(streams, PosixFilePermissions.fromString("rwxrwxrwx"));
    ProcessBuilder jar = jar(words);
    List<String> command = jar.command();
    int at = command.indexOf("-jar") + 1;
    Path copy = streams.resolve("copy.jar");
    if (Files.notExists(copy)) {
      Files.copy(Path.of(command.get(at)), copy);
    }
    command.set(at, copy.toString());
    command.addAll(
        0, List.of("/usr/bin/setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups"));
    return finish(jar);
  }
}
