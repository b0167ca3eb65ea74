package io.github.ulda4j.examples.sqlite;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The room on the data directory's disk, and a file that holds some of it in reserve. Even a delete
 * must write to the log, so without a reserve nobody could make room on a full disk.
 */
final class Disk {
  private static final long MAX_RESERVE_BYTES = 8 << 20;
  private static final int CHUNK_BYTES = 64 << 10;

  private final File directory;
  private final File reserve;
  private final long reserveBytes;
  private final boolean measurable;

  Disk(Path directory) {
    this.directory = directory.toFile();
    reserve = directory.resolve(DataFiles.RESERVE).toFile();
    long total = this.directory.getTotalSpace();
    reserveBytes = Math.min(MAX_RESERVE_BYTES, total / 16);
    measurable = total > 0; // Some network file systems report no sizes.
  }

  /** Returns the size of the reserve file when it is full. */
  long reserveBytes() {
    return reserveBytes;
  }

  long free() {
    return measurable ? directory.getUsableSpace() : Long.MAX_VALUE;
  }

  /** Returns the free bytes that would be left after refilling the reserve. It may be negative. */
  long spare() {
    return free() - Math.max(0, reserveBytes - reserve.length());
  }

  /** Frees up to this much of the reserve, and returns false if it had nothing to give. */
  boolean release(long bytes) {
    long held = reserve.length();
    if (held == 0) {
      return false;
    }
    try (RandomAccessFile file = new RandomAccessFile(reserve, "rw")) {
      file.setLength(Math.max(0, held - bytes));
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Shrinks the reserve until this many bytes are free, and returns false if it cannot. */
  boolean provide(long bytes) {
    long missing = bytes - free();
    return missing <= 0 || (missing <= reserve.length() && release(missing));
  }

  /** Grows the reserve to its full size, and returns whether that worked. */
  boolean refill() {
    if (reserve.length() >= reserveBytes) {
      return true;
    }
    byte[] chunk = new byte[CHUNK_BYTES];
    try (RandomAccessFile file = new RandomAccessFile(reserve, "rw")) {
      file.seek(file.length());
      while (file.length() < reserveBytes) {
        ThreadLocalRandom.current().nextBytes(chunk); // Some file systems compress zeros away.
        file.write(chunk, 0, (int) Math.min(CHUNK_BYTES, reserveBytes - file.length()));
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
