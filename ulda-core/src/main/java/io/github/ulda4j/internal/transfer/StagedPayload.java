package io.github.ulda4j.internal.transfer;

import java.io.IOException;
import java.util.Arrays;

/** Where an upload keeps one payload until its commit. */
sealed interface StagedPayload {
  /** Returns the whole payload, and blocks if it is in a file. */
  byte[] load() throws IOException;

  record InFile(SpoolFile file, long position, int size) implements StagedPayload {
    @Override
    public byte[] load() throws IOException {
      return file.read(position, size);
    }
  }

  /** An array that grows as its parts arrive. */
  final class InHeap implements StagedPayload {
    private static final int GROWTH = 16;

    private byte[] bytes;

    InHeap(byte[] bytes) {
      this.bytes = bytes;
    }

    /** Grows in a few large steps, so that a tiny part cannot cost a huge allocation. */
    static int capacityFor(int length, int total) {
      int capacity = total;
      while (capacity > 0 && capacity / GROWTH >= length) {
        capacity /= GROWTH;
      }
      return capacity;
    }

    void copy(byte[] piece, int offset, int total) {
      if (piece.length > bytes.length - offset) {
        bytes = Arrays.copyOf(bytes, capacityFor(offset + piece.length, total));
      }
      System.arraycopy(piece, 0, bytes, offset, piece.length);
    }

    @Override
    public byte[] load() {
      return bytes;
    }
  }
}
