package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.function.Function;
import java.util.stream.Stream;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/**
 * A SQLite database that one server has to itself. It has one writer and a pool of readers, whom
 * the write-ahead log lets go on during a write.
 */
final class Database implements AutoCloseable {
  private static final int READERS = 10;
  private static final long MAX_LOG_BYTES = 64 << 20;

  private final Session lock;
  private final Session writer;
  private final List<Session> readers;
  private final BlockingDeque<Session> idleReaders;
  private final File log;

  private Database(Path directory) {
    SQLiteConfig locking = new SQLiteConfig();
    locking.setJournalMode(SQLiteConfig.JournalMode.OFF);
    locking.setBusyTimeout(250); // Of two servers that start at once, one still gets through.
    lock = new Session(directory.resolve("ulda.lock"), locking);

    Path file = directory.resolve("ulda.db");
    writer = new Session(file, durable());
    readers = Stream.generate(() -> new Session(file, durable())).limit(READERS).toList();
    idleReaders = new LinkedBlockingDeque<>(readers);
    log = directory.resolve("ulda.db-wal").toFile();
  }

  private static SQLiteConfig durable() {
    SQLiteConfig config = new SQLiteConfig();
    config.setJournalMode(SQLiteConfig.JournalMode.WAL);
    config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
    config.enableFullSync(true); // On macOS, a plain fsync stops at the drive's cache.
    config.setBusyTimeout(10_000);
    config.setGetGeneratedKeys(false); // It costs a query for each insert.
    return config;
  }

  /** Takes the directory, and runs those of the migrations that its database has not had. */
  static Database open(Path directory, List<String> migrations) {
    Database database = new Database(directory);
    try {
      Files.createDirectories(directory);
      database.lock();
      database.write(session -> migrate(session, migrations));
      return database;
    } catch (IOException | SQLException | StorageException e) {
      database.close();
      throw StorageException.unavailable(
          "cannot use the data directory " + directory.toAbsolutePath() + ": " + reason(e));
    }
  }

  /** The JDK gives these two failures no words, only a path. */
  private static String reason(Exception failure) {
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    return failure instanceof FileAlreadyExistsException
        ? "it is not a directory"
        : String.valueOf(failure.getMessage());
  }

  /**
   * Leaves a transaction open on an empty database, which the system ends if the process dies. A
   * FileLock would not do: a refused second attempt in the same JVM releases it on POSIX.
   */
  private void lock() throws SQLException {
    try {
      lock.run(session -> session.update("BEGIN EXCLUSIVE"));
    } catch (SQLException e) {
      if (e.getErrorCode() == SQLiteErrorCode.SQLITE_BUSY.code) {
        throw StorageException.unavailable("another server is using it");
      }
      throw e;
    }
  }

  private static int migrate(Session session, List<String> migrations) throws SQLException {
    int version;
    try (ResultSet row = session.query("PRAGMA user_version")) {
      version = row.getInt(1);
    }
    if (version > migrations.size()) {
      throw StorageException.unavailable(
          "a newer release wrote it (schema version "
              + version
              + "; this release knows "
              + migrations.size()
              + ")");
    }
    while (version < migrations.size()) {
      session.update(migrations.get(version++));
      session.update("PRAGMA user_version = " + version);
    }
    return version;
  }

  /** Runs one query on a connection that no write holds up. */
  <T> T read(Session.Work<T> work) throws InterruptedException {
    Session reader = idleReaders.takeFirst();
    try {
      return reader.run(work);
    } catch (SQLException e) {
      throw StorageException.unavailable("SQLite could not read: " + e.getMessage());
    } finally {
      idleReaders.addFirst(reader);
    }
  }

  /** Runs one transaction. If it fails, the exception says what became of it. */
  synchronized <T> T write(Session.Work<T> work) {
    Function<String, StorageException> failure = StorageException::unavailable;
    try {
      writer.run(this::begin);
      failure = StorageException::rolledBack;
      T result = writer.run(work);
      failure = StorageException::unknown;
      writer.run(session -> session.update("COMMIT"));
      return result;
    } catch (SQLException e) {
      String message = "SQLite could not write: " + e.getMessage();
      if (e.getErrorCode() == SQLiteErrorCode.SQLITE_FULL.code
          || e.getErrorCode() == SQLiteErrorCode.SQLITE_TOOBIG.code) {
        throw StorageException.full(message);
      }
      throw failure.apply(message);
    }
  }

  private int begin(Session session) throws SQLException {
    // SQLite never shrinks its log, and cannot even reuse it for as long as reads overlap.
    if (log.length() > MAX_LOG_BYTES) {
      session.query("PRAGMA wal_checkpoint(TRUNCATE)").close();
    }
    return session.update("BEGIN IMMEDIATE");
  }

  @Override
  public synchronized void close() {
    readers.forEach(Session::close);
    writer.close();
    lock.close();
  }
}
