package io.github.ulda4j.postgres;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** The installed PgBouncer, in transaction mode and otherwise with its stock settings. */
public final class PgBouncer implements AutoCloseable {
  private static final String CONFIG =
      """
      [databases]
      * = host=%s port=%d user=%s %s connect_query='SET search_path = %s'
      [pgbouncer]
      listen_addr = 127.0.0.1
      listen_port = %d
      unix_socket_dir =
      auth_type = any
      pool_mode = transaction
      ; Hands out a different session each time, as a busy pooler does.
      server_round_robin = 1
      %s
      """;

  private final int port;
  private final Process process;
  private final Reaper reaper;

  private PgBouncer(Path program, TestDatabase database, InetSocketAddress host)
      throws IOException {
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      port = probe.getLocalPort();
    }
    String password = database.server().properties().get("password");
    Path config = Files.createTempFile("pgbouncer", ".ini");
    Files.writeString(
        config,
        CONFIG.formatted(
            host.getHostString(),
            host.getPort(),
            database.query("SELECT session_user"),
            password == null ? "" : "password='" + password.replace("'", "''") + "'",
            database.schema(),
            port,
            System.getProperty("user.name").equals("root") ? "user = nobody" : ""));
    process =
        new ProcessBuilder(program.toString(), config.toString())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    reaper = new Reaper("kill -9 $1; rm \"$2\"", process.pid(), config);
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .ignoreExceptions()
        .untilAsserted(() -> new Socket("127.0.0.1", port).close());
  }

  /** Starts it in front of {@code database}'s server, or skips the test if it is not installed. */
  public static PgBouncer start(TestDatabase database) {
    return start(database, database.address());
  }

  /** Does the same for one of the database's hosts. */
  public static PgBouncer start(TestDatabase database, InetSocketAddress host) {
    String path = System.getenv("PATH") + File.pathSeparator + "/usr/sbin";
    Optional<Path> program =
        Stream.of(path.split(File.pathSeparator))
            .map(directory -> Path.of(directory, "pgbouncer"))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(program.isPresent(), "pgbouncer is not installed");
    try {
      return new PgBouncer(program.get(), database, host);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the port for {@link TestDatabase#urlVia}. */
  public int port() {
    return port;
  }

  @Override
  public void close() {
    reaper.close();
    process.onExit().join();
  }
}
