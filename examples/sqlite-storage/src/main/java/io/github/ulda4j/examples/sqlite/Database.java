package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.function.Function;
import java.util.stream.Stream;
import org.sqlite.SQLiteErrorCode;

/**
 * A SQLite database that one server has to itself. It has one writer and a pool of readers, whom
 * the write-ahead log lets go on during a write.
 */
final class Database implements Transactions {
  private static final int READERS = 10;

  /** Enough room to open the database and to delete a few records. */
  private static final long SMALL_WRITE_BYTES = 64 << 10;

  private final Path file;
  private final LockFile lock;
  private final Session writer;

  /**
   * An idle connection that is never closed. SQLite deletes the log's index with the last
   * connection, and a reader could not make it again on a full disk.
   */
  private final Session anchor;

  private final List<Session> readers;
  private final BlockingDeque<Session> idleReaders;
  private final Disk disk;
  private final WriteAheadLog log;
  private boolean lastWriteFailed;
  private volatile boolean closed;

  private Database(Path directory) {
    lock = new LockFile(directory.resolve(DataFiles.LOCK));
    file = directory.resolve(DataFiles.DATABASE);
    writer = Session.durable(file.toUri());
    anchor = Session.durable(file.toUri());
    readers = Stream.generate(() -> Session.durable(file.toUri())).limit(READERS).toList();
    idleReaders = new LinkedBlockingDeque<>(readers);
    disk = new Disk(directory);
    log = new WriteAheadLog(file, disk);
  }

  /** Locks the directory, and runs the migrations that its database still lacks. */
  static Database open(Path directory, List<String> migrations) {
    try {
      DataFiles.prepare(directory);
      NativeLibrary.load(directory);
    } catch (IOException e) {
      throw unusable(directory, e);
    }
    Database database = new Database(directory);
    try {
      if (!database.lock.tryLock()) {
        throw StorageException.unavailable("another server is using it");
      }
      database.disk.provide(SMALL_WRITE_BYTES); // Opening creates the log's index file.
      ForeignDatabase.refuse(database.file);
      database.writeEvenIfFull(session -> migrate(session, migrations));
      database.anchor.run(session -> session.number("PRAGMA user_version"));
      database.log.makeRoomFor(0);
      return database;
    } catch (SQLException | StorageException e) {
      database.close();
      throw unusable(directory, e);
    }
  }

  static StorageException unusable(Path directory, Exception failure) {
    return StorageException.unavailable(
        "cannot use the data directory " + directory.toAbsolutePath() + ": " + reason(failure));
  }

  /** The JDK's message for these two failures is only a path, so they need one of ours. */
  private static String reason(Exception failure) {
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    return failure instanceof FileAlreadyExistsException
        ? "it is not a directory"
        : String.valueOf(failure.getMessage());
  }

  /** Returns the schema's version, and throws if it is newer than this release knows. */
  static int knownVersion(Session session, List<String> migrations) throws SQLException {
    int version = (int) session.number("PRAGMA user_version");
    if (version > migrations.size()) {
      throw StorageException.unavailable(
          "a newer release wrote it (schema version "
              + version
              + "; this release knows "
              + migrations.size()
              + ")");
    }
    return version;
  }

  private static int migrate(Session session, List<String> migrations) throws SQLException {
    int version = knownVersion(session, migrations);
    while (version < migrations.size()) {
      session.script(migrations.get(version++));
      session.update("PRAGMA user_version = " + version);
    }
    return version;
  }

  @Override
  public <T> T read(Session.Work<T> work) throws InterruptedException {
    Session reader = idleReaders.takeFirst();
    try {
      return reader.read(work);
    } finally {
      idleReaders.addFirst(reader);
    }
  }

  @Override
  public <T> T scan(Session.Work<T> work) {
    if (closed) {
      throw Session.closed();
    }
    try (Session reader = Session.durable(file.toUri())) {
      return reader.read(work);
    }
  }

  @Override
  public synchronized <T> T write(long bytes, Session.Work<T> work) {
    return transact(
        bytes,
        session -> {
          if (!log.makeRoomFor(bytes)) {
            throw WriteAheadLog.diskFull();
          }
          T result = work.run(session);
          log.checkGrowth(session);
          return result;
        });
  }

  @Override
  public synchronized <T> T writeEvenIfFull(Session.Work<T> work) {
    disk.provide(SMALL_WRITE_BYTES);
    for (long bytes = SMALL_WRITE_BYTES; ; bytes *= 2) {
      try {
        return transact(0, work);
      } catch (StorageException e) {
        if (e.kind() != StorageException.Kind.FULL || !disk.release(bytes)) {
          throw e;
        }
      }
    }
  }

  /** An empty commit costs no sync, so the check really writes only after a write has failed. */
  @Override
  public synchronized void checkWritable() {
    boolean suspect = lastWriteFailed;
    writeEvenIfFull(
        session ->
            suspect
                ? session.update("PRAGMA user_version = " + session.number("PRAGMA user_version"))
                : 0);
  }

  private <T> T transact(long bytes, Session.Work<T> work) {
    Function<String, StorageException> failure = StorageException::unavailable;
    try {
      writer.run(
          session -> {
            log.trim(session, bytes);
            return session.update("BEGIN IMMEDIATE");
          });
      failure = StorageException::rolledBack;
      T result = writer.run(work);
      failure = StorageException::unknown;
      writer.run(session -> session.update("COMMIT"));
      lastWriteFailed = false;
      return result;
    } catch (SQLException e) {
      lastWriteFailed = true;
      String message = "SQLite could not write: " + e.getMessage();
      if (e.getErrorCode() == SQLiteErrorCode.SQLITE_FULL.code
          || e.getErrorCode() == SQLiteErrorCode.SQLITE_TOOBIG.code) {
        throw StorageException.full(message);
      }
      throw failure.apply(message);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    readers.forEach(Session::close);
    anchor.close();
    writer.close();
    lock.close();
  }
}
