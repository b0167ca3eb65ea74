package io.github.ulda4j.internal.transfer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.Disk;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import org.jspecify.annotations.Nullable;

/**
 * The payloads of one transfer, end to end. The file is created by its first write, so the pipeline
 * can make one under its lock. Every method blocks, and must be called without that lock.
 */
final class SpoolFile {
  /** Its part of {@code Limit.SPOOL_BYTES}, which the pipeline's lock guards. */
  final Reservation reservation;

  /** Its place among the files that may be open at once. */
  final Reservation descriptor;

  private final Disk disk;

  @GuardedBy("this")
  private Disk.@Nullable File file;

  @GuardedBy("this")
  private long length;

  @GuardedBy("this")
  private boolean closed;

  SpoolFile(Disk disk, Reservation reservation, Reservation descriptor) {
    this.disk = disk;
    this.reservation = reservation;
    this.descriptor = descriptor;
  }

  synchronized void append(byte[] bytes, int offset, int count) throws IOException {
    open().write(length, bytes, offset, count);
    length += count;
  }

  byte[] read(long position, int count) throws IOException {
    byte[] bytes = new byte[count];
    synchronized (this) {
      open().read(position, bytes);
    }
    return bytes;
  }

  /** Returns whether there was a file. */
  synchronized boolean close() throws IOException {
    closed = true;
    if (file != null) {
      file.close();
    }
    return file != null;
  }

  @GuardedBy("this")
  private Disk.File open() throws IOException {
    if (closed) {
      throw new ClosedChannelException();
    }
    if (file == null) {
      file = disk.create();
    }
    return file;
  }
}
