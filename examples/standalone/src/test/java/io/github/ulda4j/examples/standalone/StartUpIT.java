package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartUpIT {
  @TempDir Path directory;

  @Test
  void helpListsTheOptionsAndStartsNothing() {
    try (ServerProcess help = ServerProcess.with("--help").spawn()) {
      assertThat(help.exitCode()).isZero();
      assertThat(help.log())
          .contains("--host", "--port", "--data=", "--memory", "--database=", "ULDA_");
    }
  }

  @Test
  void withoutOptionsItServesLoopbackFromADirectoryThatNoOtherServerMayUse() {
    try (ServerProcess server =
        ServerProcess.with()
            .environment("ULDA_MAX_CONNECTIONS", " 7 ")
            .environment("ULDA_PASSWORD", "hunter2")
            .start()) {
      Path data = server.directory().resolve("ulda-data");
      assertThat(server.url()).hasHost("127.0.0.1");
      assertThat(data).isNotEmptyDirectory();
      assertThat(server.log()).hasLineCount(2).contains("ignoring ULDA_PASSWORD,");

      assertRefused(ServerProcess.with("--data", data.toString()), 1, data + "", "another");

      OwnedRecord record;
      try (UldaClient client = server.connect()) {
        record = client.create(OwnedRecord.random());
        client.update(record.advance());
        assertThat(server.metric("ulda_budget_used{budget=\"subscriptions\"")).isOne();
      }
      server.awaitIdle();
      assertThat(server.get("/health").statusCode()).isEqualTo(200);
      assertThat(server.metric("ulda_budget_limit{budget=\"connections\"")).isEqualTo(7);
      assertThat(server.metric("ulda_commands_seconds_count{command=\"update\",outcome=\"ok\""))
          .isOne();
      assertThat(server.get("/metrics").body() + server.log())
          .doesNotContain(Long.toString(record.id()), "hunter2");
    }
  }

  @Test
  void theVersionComesFromTheJar() {
    try (ServerProcess version = ServerProcess.with("--version").spawn()) {
      assertThat(version.exitCode()).isZero();
      assertThat(version.log()).containsPattern("^ulda4j \\d");
    }
  }

  @Test
  void aWrongOptionIsNamed() {
    assertRefused(ServerProcess.with("--databse", "postgres://u:hunter2@h/d"), 2, "--databse");
  }

  @Test
  void aTakenPortIsNamed() throws IOException {
    try (Socket taken = boundSocket()) {
      int port = taken.getLocalPort();
      assertRefused(ServerProcess.with("--memory").port(port), 1, "listen on 127.0.0.1:" + port);
    }
  }

  @Test
  void anUnknownHostIsNamed() throws IOException {
    // An empty hosts file in place of the resolver keeps the look-up on this machine.
    String noDns = "-Djdk.net.hosts.file=" + Files.createFile(directory.resolve("hosts"));
    assertRefused(
        ServerProcess.with("--memory", "--host", "nowhere.invalid").jvm(noDns),
        1,
        "nowhere.invalid",
        "no such host");
    assertRefused(
        ServerProcess.with("--database", "postgres://u:hunter2@nowhere.invalid/d").jvm(noDns),
        1,
        "nowhere.invalid",
        "host name is unknown");
  }

  @Test
  void anUnreachableDatabaseIsNamed() throws IOException {
    try (Socket deaf = boundSocket()) {
      String address = "127.0.0.1:" + deaf.getLocalPort();
      assertRefused(
          ServerProcess.with().environment("ULDA_DATABASE", "postgres://u:hunter2@" + address),
          1,
          address,
          "no connection");
    }
  }

  @Test
  void aDirectoryThatCannotBeWrittenIsNamed() throws IOException {
    // Not even root can write below a file.
    String data = Files.createFile(directory.resolve("file")).resolve("data").toString();
    assertRefused(ServerProcess.with("--data", data), 1, data);
  }

  /** Holds a free loopback port, and refuses connections to it. */
  static Socket boundSocket() throws IOException {
    Socket socket = new Socket();
    socket.bind(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0));
    return socket;
  }

  static void assertRefused(ServerProcess.Launcher launcher, int status, String... phrases) {
    try (ServerProcess server = launcher.spawn()) {
      assertThat(server.exitCode()).as(server::log).isEqualTo(status);
      assertThat(server.log())
          .hasLineCount(1)
          .startsWith("ulda4j: ")
          .contains(phrases)
          .doesNotContain("hunter2", "Exception");
    }
  }
}
