package io.github.ulda4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** An application that is a module, with none of the optional dependencies. */
@Timeout(120)
class ModulePathTest {
  private static final Path APP = Path.of("src/test/resources/module-path");
  private static final Pattern REQUIRED =
      Pattern.compile(
          ".*/(ulda-(core|jetty|postgres)/target/classes|(ulda-(core|jetty|postgres)|jspecify"
              + "|slf4j-api|jetty-(server|http|io|util|security|compression-\\w+)"
              + "|jetty-websocket-core-(server|common)|(socket|engine)\\.io-server|json|jackson-core"
              + "|jakarta\\.servlet-api|postgresql|HikariCP)-\\d[^/]*(?<!-tests)\\.jar)");
  private static final String MODULES =
      Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
          .filter(entry -> REQUIRED.matcher(entry.replace('\\', '/')).matches())
          .collect(Collectors.joining(File.pathSeparator));

  @TempDir Path directory;

  @Test
  void itServesBothTransportsOnPostgres() throws Exception {
    assertThat(compile(APP.resolve("app/Main.java"))).isEmpty();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String path = MODULES + File.pathSeparator + directory;
    try (TestDatabase database = TestDatabase.create()) {
      Process app =
          new ProcessBuilder(java, "-p", path, "-m", "app/app.Main", database.url())
              .redirectError(directory.resolve("log").toFile())
              .start();
      try {
        String port = app.inputReader().readLine();
        assertThat(port).as(Files.readString(directory.resolve("log"))).matches("\\d+");
        URI uri = URI.create("http://127.0.0.1:" + port);
        try (UldaClient client = UldaClient.builder(uri).transport(Transport.UPGRADE).connect()) {
          OwnedRecord note = client.create(OwnedRecord.random());
          client.awaitUpgrade();
          client.update(note.advance());

          assertThat(client.read(note.id())).containsExactly(note.current());
        }
        app.getOutputStream().close();
        assertThat(app.waitFor()).isZero();
      } finally {
        app.destroyForcibly();
      }
    }
  }

  @Test
  void itCannotReachTheInternals() throws IOException {
    Path source = directory.resolve("Nosy.java");
    Files.writeString(
        source, "package app; class Nosy { io.github.ulda4j.internal.router.Router r; }");

    assertThat(compile(source)).contains("does not export it to module app");
  }

  /** Returns the compiler's complaints. */
  private String compile(Path source) {
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    String module = APP.resolve("module-info.java").toString();
    ToolProvider.getSystemJavaCompiler()
        .run(
            null,
            null,
            errors,
            "-cp",
            "",
            "-p",
            MODULES,
            "-d",
            directory.toString(),
            module,
            source.toString());
    return errors.toString(StandardCharsets.UTF_8);
  }
}
