package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Copies one payload from storage to a file, on a thread of storage. */
final class PayloadCopy extends OutputStream {
  private final SpoolFile file;
  private final long maxBytes;

  /** Null if the resource is absent, or the file failed. */
  @Nullable StoredWitness stored;

  /**
   * The payload's length. If another server has made it longer than expected, the file is no use.
   */
  long size;

  @Nullable Exception fileFailure;

  PayloadCopy(SpoolFile file, long maxBytes) {
    this.file = file;
    this.maxBytes = maxBytes;
  }

  /** Throws only what is the fault of storage. */
  PayloadCopy from(PiecewiseStorage storage, long id) throws Exception {
    try {
      stored = storage.readInPieces(id, this);
    } catch (Exception failure) {
      if (fileFailure == null) {
        throw failure;
      }
    }
    return this;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    size += length;
    if (size <= maxBytes) {
      try {
        file.append(bytes, offset, length);
      } catch (IOException | RuntimeException failure) {
        fileFailure = failure;
        throw failure;
      }
    }
  }

  @Override
  public void write(int oneByte) throws IOException {
    write(new byte[] {(byte) oneByte}, 0, 1);
  }
}
