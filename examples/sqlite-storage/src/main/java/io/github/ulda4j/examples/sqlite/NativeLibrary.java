package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.sqlite.SQLiteJDBCLoader;

/**
 * Loads SQLite itself. The driver unpacks it into the temporary directory, which a hardened host
 * mounts noexec or read-only; the data directory then serves instead.
 */
final class NativeLibrary {
  private static final String PROPERTY = "org.sqlite.tmpdir";
  private static boolean loaded;

  private NativeLibrary() {}

  static synchronized void load(Path dataDirectory) throws IOException {
    if (loaded) {
      return;
    }
    String temporary = System.getProperty(PROPERTY, System.getProperty("java.io.tmpdir"));
    if (System.getProperty(PROPERTY) != null || allowsPrograms(new File(temporary))) {
      initialize(temporary);
    } else {
      File scratch = Files.createTempDirectory(dataDirectory, "library").toFile();
      System.setProperty(PROPERTY, scratch.getPath());
      try {
        initialize(temporary + " or from the data directory");
      } finally {
        System.clearProperty(PROPERTY);
        for (File file : Objects.requireNonNullElse(scratch.listFiles(), new File[0])) {
          file.delete();
        }
        scratch.delete();
      }
    }
    loaded = true;
  }

  private static void initialize(String places) {
    try {
      SQLiteJDBCLoader.initialize();
    } catch (Exception e) {
      throw StorageException.unavailable(
          "cannot load SQLite's native library from the temporary directory "
              + places
              + "; give -D"
              + PROPERTY
              + " a directory that has room and is not mounted noexec");
    }
  }

  private static boolean allowsPrograms(File directory) {
    try {
      File probe = File.createTempFile("ulda", null, directory);
      boolean executable = probe.setExecutable(true) && probe.canExecute();
      return probe.delete() && executable;
    } catch (IOException notWritable) {
      return false;
    }
  }
}
