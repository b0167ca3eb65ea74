package io.github.ulda4j.examples.sqlite;

import java.nio.file.Path;
import java.sql.SQLException;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/**
 * A lock between processes: an open transaction on an empty database, which the system ends if the
 * process dies. A FileLock would not do, because a refused second attempt in the same JVM releases
 * it on POSIX.
 */
final class LockFile implements AutoCloseable {
  private final Session session;

  LockFile(Path file) {
    SQLiteConfig locking = new SQLiteConfig();
    locking.setJournalMode(SQLiteConfig.JournalMode.OFF);
    locking.setBusyTimeout(250); // With no wait, two processes that try at once could both fail.
    session = new Session(file, locking);
  }

  /** Returns false if somebody else has the lock. */
  boolean tryLock() throws SQLException {
    try {
      session.run(locking -> locking.update("BEGIN EXCLUSIVE"));
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() == SQLiteErrorCode.SQLITE_BUSY.code) {
        return false;
      }
      throw e;
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
