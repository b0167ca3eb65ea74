package io.github.ulda4j.jetty.internal.codec;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;

/**
 * Writes frames as a polling body, one buffer at a time. The library would build the whole body on
 * the heap for each watcher, where one that stops reading would keep it.
 */
public final class PollingEncoder {
  /** Room for a separator, a marker and one group of Base64. */
  private static final int MIN_ROOM = 6;

  private final List<EngineFrame> frames;
  private int index;
  private int offset;

  public PollingEncoder(List<EngineFrame> frames) {
    this.frames = frames;
  }

  public long length() {
    long length = frames.size() - 1L;
    for (EngineFrame frame : frames) {
      length += frame.text() ? frame.length() : 1 + (frame.length() + 2L) / 3 * 4;
    }
    return length;
  }

  public boolean isDone() {
    return index == frames.size();
  }

  /** Puts as much of the body as fits. */
  public void fill(ByteBuffer out) {
    while (!isDone() && out.remaining() >= MIN_ROOM) {
      EngineFrame frame = frames.get(index);
      if (offset == 0 && index > 0) {
        out.put(PollingDecoder.SEPARATOR);
      }
      if (offset == 0 && !frame.text()) {
        out.put(PollingDecoder.BINARY);
      }
      int count =
          Math.min(
              frame.length() - offset, frame.text() ? out.remaining() : out.remaining() / 4 * 3);
      ByteBuffer piece = ByteBuffer.wrap(frame.bytes(), frame.offset() + offset, count);
      out.put(frame.text() ? piece : Base64.getEncoder().encode(piece));
      offset += count;
      if (offset == frame.length()) {
        index++;
        offset = 0;
      }
    }
  }
}
