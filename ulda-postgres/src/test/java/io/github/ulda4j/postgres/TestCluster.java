package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import io.zonky.test.db.postgres.util.LinuxUtils;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A PostgreSQL server of a test's own, which it can crash and restart. It runs from Zonky's
 * binaries on a loopback port, as root too, and does not outlive the JVM.
 */
public final class TestCluster implements AutoCloseable {
  private final Path directory;
  private final Path data;
  private final Path pgCtl;
  private final int port;
  private final Reaper reaper;

  private TestCluster(String durability) throws IOException {
    directory = Files.createTempDirectory("ulda-postgres");
    data = directory.resolve("data");
    String user = System.getProperty("user.name");
    port =
        EmbeddedPostgres.builder()
            .setOverrideWorkingDirectory(directory.resolveSibling("embedded-pg-" + user).toFile())
            .setDataDirectory(data)
            .setRegisterShutdownHook(false)
            .setPGStartupWait(Duration.ofMinutes(1))
            .setOutputRedirector(ProcessBuilder.Redirect.DISCARD)
            .setErrorRedirector(ProcessBuilder.Redirect.DISCARD)
            .setServerConfig("fsync", durability)
            .setServerConfig("synchronous_commit", durability)
            .setServerConfig("unix_socket_directories", directory.toString())
            .start()
            .getPort();
    String command = Files.readString(data.resolve("postmaster.opts"));
    pgCtl = Path.of(command.substring(0, command.indexOf(" \""))).resolveSibling("pg_ctl");
    reaper =
        new Reaper(
            "$1 \"$2\" stop -m immediate -D \"$3\"; rm -rf \"$4\"",
            String.join(" ", unprivileged()),
            pgCtl,
            data,
            directory);
  }

  /** Starts a new server with fsync on. */
  public static TestCluster start() {
    return start("on");
  }

  static TestCluster start(String durability) {
    try {
      return new TestCluster(durability);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the JDBC URL of its superuser. */
  public String url() {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=postgres";
  }

  /** Ends every process at once, with no checkpoint, so that the next start has to recover. */
  public void crash() {
    pgCtl("stop", "-m", "immediate");
  }

  /** Shuts the server down in good order. */
  public void stop() {
    pgCtl("stop", "-m", "fast");
  }

  /** Starts the server on the same port, stopping it first if it runs, and waits until it is up. */
  public void restart() {
    pgCtl("restart", "-m", "fast");
  }

  /** Turns a replica into a primary, and waits until it takes writes. */
  void promote() {
    pgCtl("promote");
  }

  /** Returns where it listens. */
  public InetSocketAddress address() {
    return new InetSocketAddress("127.0.0.1", port);
  }

  Path dataDirectory() {
    return data;
  }

  /** Ends the server and deletes its files. */
  @Override
  public void close() {
    reaper.close();
  }

  private void pgCtl(String action, String... options) {
    List<String> command = new ArrayList<>(unprivileged());
    command.addAll(List.of(pgCtl.toString(), action, "-w", "-D", data.toString()));
    command.addAll(List.of(options));
    command.addAll(List.of("-l", directory.resolve("log").toString()));
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException("pg_ctl " + action + " failed: " + output);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** PostgreSQL refuses to run as root. This is how Zonky starts it then. */
  private static List<String> unprivileged() {
    return LinuxUtils.isUnshareAvailable() ? List.of("unshare", "-U") : List.of();
  }
}
