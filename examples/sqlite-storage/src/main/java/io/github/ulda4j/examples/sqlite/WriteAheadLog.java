package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.io.File;
import java.nio.file.Path;
import java.sql.SQLException;

/**
 * Keeps the log short, and keeps it from outgrowing the disk.
 *
 * <p>A commit writes new pages to the log only, and a later checkpoint copies them to the database
 * file. The bytes by which that file has yet to grow are its <em>backlog</em>. A backlog that does
 * not fit on the disk would block every checkpoint for good, so a write that would cause one is
 * refused. Only the writer calls this class.
 */
final class WriteAheadLog {
  static final int BUSY_MILLIS = 10_000;

  /**
   * The commit that makes the log this long copies it to the database file. With SQLite's own
   * 1,000, a busy server syncs that file so often that it loses a tenth of its throughput or more.
   */
  static final int CHECKPOINT_PAGES = 12_000;

  private static final long MAX_BYTES = 64 << 20;
  private static final int READER_WAIT_MILLIS = 250;

  private final File database;
  private final File log;
  private final Disk disk;

  /** The database's size when the transaction began, counting pages that are only in the log. */
  private long sizeBefore;

  /** After a reader has blocked a truncation, no write waits again until the log is this long. */
  private long nextWaitAt;

  WriteAheadLog(Path database, Disk disk) {
    this.database = database.toFile();
    this.log = database.resolveSibling(DataFiles.LOG).toFile();
    this.disk = disk;
  }

  /** Empties the log if it is long, or if the disk is nearly too full for a write of this size. */
  void trim(Session writer, long bytes) throws SQLException {
    sizeBefore = size(writer);
    long length = log.length();
    boolean tight = disk.spare() - length < 2 * (bytes + disk.reserveBytes());
    // The checkpoint may use up the reserve, because truncating the log frees as much again.
    if ((length > MAX_BYTES || tight) && length > 0 && disk.provide(backlog(sizeBefore))) {
      truncate(writer, length);
    }
  }

  /** Refills the reserve, and returns whether the disk can also take a write of this size. */
  boolean makeRoomFor(long bytes) {
    return disk.spare() - backlog(sizeBefore) >= bytes && disk.refill();
  }

  /**
   * Refuses an open transaction that grows the database too far. Some room always stays free for
   * the log, so that the pages of deleted records can be filled again.
   */
  void checkGrowth(Session writer) throws SQLException {
    long size = size(writer);
    if (size > sizeBefore && disk.spare() - backlog(size) < disk.reserveBytes()) {
      throw diskFull();
    }
  }

  static StorageException diskFull() {
    return StorageException.full("the disk of the data directory is full");
  }

  /**
   * SQLite never shrinks its log, and cannot even reuse it for as long as reads overlap. Our own
   * reads end soon, but a backup's may last for hours. So one write waits briefly, and the next
   * ones only try, until the log has grown by as much again.
   */
  private void truncate(Session writer, long length) throws SQLException {
    boolean waits = length >= nextWaitAt;
    writer.number("PRAGMA busy_timeout = " + (waits ? READER_WAIT_MILLIS : 0));
    boolean blocked = writer.number("PRAGMA wal_checkpoint(TRUNCATE)") != 0;
    writer.number("PRAGMA busy_timeout = " + BUSY_MILLIS);
    if (!blocked) {
      nextWaitAt = 0;
    } else if (waits) {
      nextWaitAt = length + MAX_BYTES;
    }
  }

  private long backlog(long size) {
    return Math.max(0, size - database.length());
  }

  private static long size(Session writer) throws SQLException {
    return writer.number("PRAGMA page_count") * writer.number("PRAGMA page_size");
  }
}
