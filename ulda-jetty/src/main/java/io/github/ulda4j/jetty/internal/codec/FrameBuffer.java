package io.github.ulda4j.jetty.internal.codec;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Joins the pieces of one incoming frame. It allocates only for bytes that have arrived, never for
 * a length that the sender claims.
 */
final class FrameBuffer {
  private static final int MIN_CHUNK = 256;
  private static final int MAX_CHUNK = 64 * 1024;

  private final LongConsumer charge;
  private final List<ByteBuffer> chunks = new ArrayList<>(0);
  private int length;

  /** {@code charge} is told of every piece, with the change in the heap held. */
  FrameBuffer(LongConsumer charge) {
    this.charge = charge;
  }

  int length() {
    return length;
  }

  void append(ByteBuffer piece) {
    length += piece.remaining();
    if (!chunks.isEmpty()) {
      ByteBuffer last = chunks.get(chunks.size() - 1);
      int fits = Math.min(last.remaining(), piece.remaining());
      last.put(piece.slice(piece.position(), fits));
      piece.position(piece.position() + fits);
    }
    int capacity =
        piece.hasRemaining()
            ? Math.max(piece.remaining(), Math.min(Math.max(MIN_CHUNK, length / 4), MAX_CHUNK))
            : 0;
    charge.accept(capacity);
    if (capacity > 0) {
      chunks.add(ByteBuffer.allocate(capacity).put(piece));
    }
  }

  /** Returns the whole frame, and starts afresh. */
  byte[] finish(ByteBuffer lastPiece) {
    byte[] frame = new byte[length + lastPiece.remaining()];
    lastPiece.get(frame, length, lastPiece.remaining());
    if (length > 0) {
      int at = 0;
      long held = 0;
      for (ByteBuffer chunk : chunks) {
        chunk.get(0, frame, at, chunk.position());
        at += chunk.position();
        held += chunk.capacity();
      }
      chunks.clear();
      length = 0;
      charge.accept(-held);
    }
    return frame;
  }
}
