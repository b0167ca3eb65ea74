package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.SQLException;
import java.util.function.Predicate;

/**
 * A database that a server may be using. Each read has a new connection and looks at the schema's
 * version in its own snapshot, because the server may be upgraded between two of them.
 *
 * <p>Where no server runs, even a reader makes SQLite create the log, and the server could not
 * write one that another user made. Such a user therefore reads the database's file alone.
 */
final class ReadOnlyDatabase implements Transactions {
  private static final String NO_DATABASE = "it holds no database";

  private final Path file;
  private final Predicate<Path> mayCreateLog;
  private volatile boolean closed;

  private ReadOnlyDatabase(Path file, Predicate<Path> mayCreateLog) {
    this.file = file;
    this.mayCreateLog = mayCreateLog;
  }

  static ReadOnlyDatabase open(Path directory, Predicate<Path> mayCreateLog) {
    ReadOnlyDatabase database =
        new ReadOnlyDatabase(directory.resolve(DataFiles.DATABASE), mayCreateLog);
    try {
      Files.readAttributes(database.file, BasicFileAttributes.class);
      NativeLibrary.load(directory);
    } catch (NoSuchFileException e) {
      throw Database.unusable(directory, StorageException.unavailable(NO_DATABASE));
    } catch (IOException e) {
      throw Database.unusable(directory, e);
    }
    try {
      if (database.mustAvoidLog()) {
        ForeignDatabase.refuse(Session.withoutLog(database.file));
      } else {
        ForeignDatabase.refuse(database.file);
      }
      return database.scan(session -> database);
    } catch (SQLException | StorageException e) {
      throw Database.unusable(directory, e);
    }
  }

  @Override
  public <T> T read(Session.Work<T> work) {
    return scan(work);
  }

  @Override
  public <T> T scan(Session.Work<T> work) {
    if (closed) {
      throw Session.closed();
    }
    long modified = file.toFile().lastModified();
    if (!mustAvoidLog()) {
      return scan(file.toUri(), work);
    }
    // This read holds no lock, so it counts only if the file has stood still.
    T result;
    try {
      result = scan(Session.withoutLog(file), work);
    } catch (StorageException failure) {
      requireUnchangedSince(modified);
      throw failure;
    }
    requireUnchangedSince(modified);
    return result;
  }

  private boolean mustAvoidLog() {
    Path log = file.resolveSibling(DataFiles.LOG);
    boolean hasLog = Files.exists(log) && Files.exists(file.resolveSibling(DataFiles.LOG_INDEX));
    if (hasLog || mayCreateLog.test(file)) {
      return false;
    }
    if (log.toFile().length() > 0) {
      throw StorageException.unavailable(
          DataFiles.LOG
              + " holds commits that only the owner of "
              + DataFiles.DATABASE
              + " can recover");
    }
    return true;
  }

  private void requireUnchangedSince(long modified) {
    if (file.toFile().lastModified() != modified) {
      throw StorageException.unavailable("a server started and wrote during the read; try again");
    }
  }

  private static <T> T scan(URI database, Session.Work<T> work) {
    try (Session reader = Session.readOnly(database)) {
      return reader.read(
          session -> {
            beginSnapshot(session);
            return work.run(session);
          });
    }
  }

  private static void beginSnapshot(Session session) throws SQLException {
    session.update("BEGIN");
    int version = Database.knownVersion(session, Schema.MIGRATIONS);
    if (version == 0) {
      throw StorageException.unavailable(NO_DATABASE);
    }
    for (String standIns : Schema.STAND_INS.subList(version - 1, Schema.STAND_INS.size())) {
      session.script(standIns);
    }
  }

  @Override
  public <T> T write(long bytes, Session.Work<T> work) {
    throw readOnly();
  }

  @Override
  public <T> T writeEvenIfFull(Session.Work<T> work) {
    throw readOnly();
  }

  @Override
  public void checkWritable() {
    throw readOnly();
  }

  private static StorageException readOnly() {
    return StorageException.unavailable("the storage was opened read-only");
  }

  @Override
  public void close() {
    closed = true;
  }
}
