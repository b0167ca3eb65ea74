package io.github.ulda4j.jetty.internal.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;

/**
 * Cuts a polling body into frames as it arrives, so that no body is ever held whole. Frames are
 * separated by U+001E, and a binary one is {@code b} followed by Base64.
 */
public final class PollingDecoder {
  static final byte SEPARATOR = 0x1E;
  static final byte BINARY = 'b';

  /** Takes the pieces of frames, as {@link PacketAssembler#accept} does. */
  public interface Sink {
    boolean accept(ByteBuffer piece, boolean text, boolean last) throws Violation;
  }

  private final Sink sink;
  private boolean inFrame;
  private boolean text;
  private byte[] carried = {};
  private boolean padded;

  public PollingDecoder(Sink sink) {
    this.sink = sink;
  }

  /**
   * Consumes the chunk up to the end of one frame.
   *
   * @return false if the sink asked to stop the input
   */
  public boolean accept(ByteBuffer chunk) throws Violation {
    if (!inFrame) {
      inFrame = true;
      padded = false;
      text = chunk.get(chunk.position()) != BINARY;
      chunk.position(chunk.position() + (text ? 0 : 1));
    }
    int end = chunk.position();
    while (end < chunk.limit() && chunk.get(end) != SEPARATOR) {
      end++;
    }
    boolean last = end < chunk.limit();
    ByteBuffer piece = chunk.slice(chunk.position(), end - chunk.position());
    chunk.position(last ? end + 1 : end);
    return pass(piece, last);
  }

  /** The body has ended, and with it its last frame. */
  public boolean finish() throws Violation {
    Violation.unless(inFrame, "an empty frame");
    return pass(ByteBuffer.allocate(0), true);
  }

  private boolean pass(ByteBuffer piece, boolean last) throws Violation {
    inFrame = !last;
    return sink.accept(text ? piece : decode(piece, last), text, last);
  }

  /** Decodes whole groups of four, and carries the rest. The Java client adds line feeds. */
  private ByteBuffer decode(ByteBuffer piece, boolean last) throws Violation {
    byte[] digits = Arrays.copyOf(carried, carried.length + piece.remaining());
    piece.get(digits, carried.length, piece.remaining());
    int count = 0;
    for (byte digit : digits) {
      if (digit != '\n' && digit != '\r') {
        digits[count++] = digit;
      }
    }
    int usable = last ? count : count - count % 4;
    carried = Arrays.copyOfRange(digits, usable, count);
    Violation.unless(!padded || count == 0, "malformed Base64");
    padded |= usable > 0 && digits[usable - 1] == '=';
    try {
      return Base64.getDecoder().decode(ByteBuffer.wrap(digits, 0, usable));
    } catch (IllegalArgumentException e) {
      throw new Violation("malformed Base64");
    }
  }
}
