package io.github.ulda4j.postgres;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Runs a shell script when it is closed or when this JVM ends, even by kill -9. */
public final class Reaper implements AutoCloseable {
  private final Process shell;

  /** The script sees the arguments as $1, $2 and so on. */
  public Reaper(String script, Object... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", "trap '' INT HUP TERM; read _; " + script, "reaper"));
    for (Object argument : arguments) {
      command.add(argument.toString());
    }
    shell =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
  }

  @Override
  public void close() {
    try {
      shell.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    shell.onExit().join();
  }
}
