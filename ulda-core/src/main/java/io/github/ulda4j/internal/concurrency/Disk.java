package io.github.ulda4j.internal.concurrency;

import io.github.ulda4j.internal.heap.Descriptors;
import java.io.Closeable;
import java.io.IOException;

/** Where a server keeps temporary files, and the threads that work on them. */
public interface Disk {
  /** Returns a new, empty file, which has no name and is gone once it is closed. This blocks. */
  File create() throws IOException;

  /** Runs a task that blocks on files. */
  void execute(Runnable task);

  /** Returns the size up to which a transfer is better kept in the heap, if there is room. */
  long smallBytes();

  /** Returns how many files may be open at once. */
  default long maxFiles() {
    return Descriptors.forFiles();
  }

  /** A temporary file. One thread uses it at a time, and an interrupt does it no harm. */
  interface File extends Closeable {
    void write(long position, byte[] bytes, int offset, int length) throws IOException;

    /** Fills the whole array. */
    void read(long position, byte[] target) throws IOException;
  }
}
