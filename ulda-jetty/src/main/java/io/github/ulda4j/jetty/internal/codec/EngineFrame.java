package io.github.ulda4j.jetty.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * One outgoing Engine.IO packet: text with its type digit, or an attachment. It shares its bytes.
 */
public record EngineFrame(boolean text, byte[] bytes, int offset, int length) {
  public static EngineFrame text(String packet) {
    byte[] bytes = packet.getBytes(UTF_8);
    return new EngineFrame(true, bytes, 0, bytes.length);
  }

  public ByteBuffer buffer() {
    return ByteBuffer.wrap(bytes, offset, length);
  }
}
