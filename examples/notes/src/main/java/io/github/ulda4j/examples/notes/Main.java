package io.github.ulda4j.examples.notes;

import io.github.ulda4j.examples.sqlite.SqliteStorage;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.nio.file.Path;
import org.eclipse.jetty.server.Server;

/** Runs the notebook until Ctrl-C. The {@code notes} profile supplies the arguments. */
public final class Main {
  private Main() {}

  /** Takes the host, the port and the data directory. */
  public static void main(String[] args) throws Exception {
    if (args.length != 3 || !args[1].strip().matches("\\d{1,5}")) {
      exit(
          "expected a host, a port number and a data directory, but got: "
              + String.join(" ", args));
    }
    try {
      int port = Integer.parseInt(args[1].strip());
      Path data = Path.of(args[2]).toAbsolutePath().normalize();
      Server server = NotesApp.start(args[0].strip(), port, () -> SqliteStorage.open(data));
      System.out.println("Notes is at " + server.getURI() + " and stores in " + data);
    } catch (IOException | IllegalArgumentException | StorageException failure) {
      Throwable cause = failure.getCause();
      exit(failure.getMessage() + (cause == null ? "" : " (" + cause + ")"));
    }
  }

  private static void exit(String message) {
    System.err.println("notes: " + message);
    System.exit(1);
  }
}
