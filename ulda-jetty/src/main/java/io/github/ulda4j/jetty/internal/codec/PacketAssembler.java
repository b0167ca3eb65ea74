package io.github.ulda4j.jetty.internal.codec;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.session.Assembly;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one way in, for both transports. It joins pieces into frames and frames into packets, and
 * checks every limit before it keeps a byte. The libraries' own decoder has no limits, so no client
 * text reaches it.
 *
 * <p>A connection feeds its assembler from one thread at a time.
 */
public final class PacketAssembler {
  private static final byte MESSAGE = '4';

  /**
   * What passes the assembler. Each method returns false to stop the input until further notice.
   */
  public interface Listener {
    /** An Engine.IO packet other than a message, by its type digit. */
    boolean onControl(char type) throws Violation;

    boolean onPacket(Packet packet, List<byte[]> attachments) throws Violation;
  }

  private final Listener listener;
  private final Assembly assembly;
  private final long maxFrame;
  private final FrameBuffer frame;
  private Packet.@Nullable Event incomplete;
  private List<byte[]> attachments = List.of();
  private long binaryBytes;

  public PacketAssembler(Listener listener, Assembly assembly, long maxFrame) {
    this.listener = listener;
    this.assembly = assembly;
    this.maxFrame = maxFrame;
    this.frame = new FrameBuffer(assembly::charge);
  }

  /**
   * Consumes a piece of a frame.
   *
   * @return false if the listener asked to stop the input
   */
  public boolean accept(ByteBuffer piece, boolean text, boolean last) throws Violation {
    long length = (long) frame.length() + piece.remaining();
    if (length > maxFrame) {
      throw new Violation(CloseReason.FRAME_TOO_LARGE);
    }
    if (text) {
      Violation.unless(
          length <= 1 + ProtocolLimits.MAX_HEADER, "a packet header over 65,536 bytes");
    } else {
      Violation.unless(incomplete != null, "an attachment that no packet announced");
      Violation.unless(binaryBytes + length <= ProtocolLimits.MAX_BINARY, "attachments over 8 MiB");
    }
    if (!last) {
      frame.append(piece);
      return true;
    }
    byte[] bytes = frame.finish(piece);
    return text ? onText(bytes) : onAttachment(bytes);
  }

  /** Whether it holds a packet's header, and none of the attachments that it announced. */
  public boolean holdsOnlyHeader() {
    return incomplete != null && attachments.isEmpty();
  }

  private boolean onText(byte[] bytes) throws Violation {
    Violation.unless(bytes.length > 0, "an empty frame");
    if (bytes[0] != MESSAGE) {
      return listener.onControl((char) bytes[0]);
    }
    Violation.unless(incomplete == null, "a packet before the attachments of the last one");
    Packet packet = PacketDecoder.decode(ByteBuffer.wrap(bytes, 1, bytes.length - 1));
    if (packet instanceof Packet.Event event && event.attachments() > 0) {
      incomplete = event;
      attachments = new ArrayList<>(event.attachments());
      assembly.charge(event.footprint());
      return true;
    }
    return listener.onPacket(packet, List.of());
  }

  private boolean onAttachment(byte[] bytes) throws Violation {
    Packet.Event event = requireNonNull(incomplete);
    List<byte[]> received = attachments;
    received.add(bytes);
    if (received.size() < event.attachments()) {
      binaryBytes += bytes.length;
      assembly.charge(HeapCost.footprint(bytes.length));
      return true;
    }
    incomplete = null;
    attachments = List.of();
    binaryBytes = 0;
    assembly.finish();
    return listener.onPacket(event, received);
  }
}
