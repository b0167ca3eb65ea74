package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.outcome;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The real python-socketio, where it is installed. */
class PythonClientTest {
  /** Debian's packages are for this one, whichever comes first on the PATH. */
  private static final String PYTHON = "/usr/bin/python3";

  @RegisterExtension final Rig rig = new Rig();
  private Process python;
  private BufferedReader output;

  @BeforeAll
  static void requirePython() throws Exception {
    assumeTrue(
        Files.isExecutable(Path.of(PYTHON))
            && new ProcessBuilder(PYTHON, "-c", "import aiohttp, socketio").start().waitFor() == 0,
        "python3-socketio and python3-aiohttp are not installed");
  }

  @AfterEach
  void endPython() throws InterruptedException {
    python.destroyForcibly().waitFor();
  }

  @OnBothTransports
  void itReadsAFullBatchHearsABurstAndReconnectsAfterARestart(Transport transport)
      throws Exception {
    OwnedRecord watched = rig.stored();
    int port = rig.server().port();
    start(port, transport, watched);
    assertThat(nextLine()).isEqualTo("connected");
    assertThat(nextLine()).isEqualTo("read 64 records");

    rig.webSocket().send(Packets.commands(40, "update", i -> List.of(watched.advance())));
    for (int i = 0; i < 40; i++) {
      assertThat(nextLine()).isEqualTo("changed");
    }

    rig.server().close();
    try (UldaServer restarted = UldaServer.builder().storage(rig.records).build()) {
      restarted.listen("127.0.0.1", port);
      assertThat(nextLine()).isEqualTo("connected");
      python.destroyForcibly().waitFor();
    }
  }

  private void start(int port, Transport transport, OwnedRecord watched) throws Exception {
    python =
        new ProcessBuilder(
                PYTHON,
                Path.of(getClass().getResource("/python/client.py").toURI()).toString(),
                "http://127.0.0.1:" + port,
                transport.name().toLowerCase(Locale.ROOT),
                Long.toString(watched.id()))
            .redirectErrorStream(true)
            .start();
    output = python.inputReader(UTF_8);
  }

  private String nextLine() throws Exception {
    CompletableFuture<String> line = new CompletableFuture<>();
    rig.inBackground(() -> line.complete(output.readLine()));
    return outcome(line);
  }
}
