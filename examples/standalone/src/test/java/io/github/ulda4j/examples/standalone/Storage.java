package io.github.ulda4j.examples.standalone;

import io.github.ulda4j.postgres.TestDatabase;
import java.nio.file.Path;
import java.util.function.Consumer;

/** The jar's three storages. */
enum Storage {
  MEMORY,
  SQLITE,
  POSTGRES;

  /** Runs a test with a launcher whose servers share one empty store. */
  void provide(Path directory, Consumer<ServerProcess.Launcher> test) {
    switch (this) {
      case MEMORY -> test.accept(ServerProcess.with("--memory"));
      case SQLITE -> test.accept(ServerProcess.with("--data", directory.toString()));
      case POSTGRES -> {
        try (TestDatabase database = TestDatabase.create()) {
          test.accept(ServerProcess.with("--database", database.url()));
        }
      }
    }
  }
}
