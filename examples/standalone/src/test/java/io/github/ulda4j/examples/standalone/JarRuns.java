package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.ServerProcess.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;

/** The base of tests that run the jar to its end, in a directory of their own. */
abstract class JarRuns {
  @TempDir Path directory;
  @TempDir Path streams;

  record Result(int status, String output, String errors) {
    Result {
      // The tests' own PostgreSQL draws this warning.
      errors = errors.replaceAll(".*fsync off.*\n", "");
    }

    void assertDone(String summary) {
      assertThat(errors).hasLineCount(1).startsWith("ulda4j: " + summary).doesNotContain("\r");
      assertThat(status).isZero();
      assertThat(output).isEmpty();
    }

    void assertFailed(int expected, String phrase) {
      assertThat(errors).hasLineCount(1).startsWith("ulda4j: ").contains(phrase);
      assertThat(status).isEqualTo(expected);
      assertThat(output).isEmpty();
    }
  }

  final Result run(Object... words) throws Exception {
    return finish(jar(words));
  }

  final ProcessBuilder jar(Object... words) throws Exception {
    return ServerProcess.with(Arrays.stream(words).map(String::valueOf).toArray(String[]::new))
        .in(streams)
        .directory(directory.toFile())
        .redirectOutput(Files.write(streams.resolve("output"), new byte[0]).toFile())
        .redirectError(streams.resolve("errors").toFile());
  }

  final Result finish(ProcessBuilder builder) throws Exception {
    Process process = builder.start();
    try {
      assertThat(process.waitFor(PATIENCE.toSeconds(), SECONDS)).isTrue();
      return new Result(
          process.exitValue(),
          Files.readString(streams.resolve("output"), UTF_8),
          Files.readString(streams.resolve("errors"), UTF_8));
    } finally {
      process.destroyForcibly();
    }
  }
}
