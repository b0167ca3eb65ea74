package io.github.ulda4j.jetty.internal.codec;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.protocol.CommandModel;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.session.Assemblies;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;

/** A real gate, fed as either transport feeds it, with a record of what passed. */
final class Receiver implements PacketAssembler.Listener {
  /** An event, with the bytes of each attachment in place of its placeholder. */
  record Event(long ackId, Object data) {}

  /** A packet as the gate delivered it. */
  record Delivery(Packet.Event event, List<byte[]> attachments) {}

  final List<Object> passed = new ArrayList<>();
  final List<Delivery> deliveries = new ArrayList<>();

  private final Budget budget = new Budget(Limit.ASSEMBLY_BYTES, Long.MAX_VALUE);
  private final PacketAssembler gate =
      new PacketAssembler(this, Assemblies.chargedTo(budget), ProtocolLimits.MAX_ATTACHMENT);
  private final IntSupplier pieceLengths;

  /** Input is cut into pieces of these lengths. */
  Receiver(IntSupplier pieceLengths) {
    this.pieceLengths = pieceLengths;
  }

  void frame(byte[] bytes, boolean text) throws Violation {
    ByteBuffer rest = ByteBuffer.wrap(bytes);
    do {
      ByteBuffer piece = cut(rest);
      gate.accept(piece, text, !rest.hasRemaining());
      overwrite(piece);
    } while (rest.hasRemaining());
  }

  void pollingBody(byte[] body) throws Violation {
    PollingDecoder decoder = new PollingDecoder(gate::accept);
    for (ByteBuffer rest = ByteBuffer.wrap(body); rest.hasRemaining(); ) {
      ByteBuffer chunk = cut(rest);
      while (chunk.hasRemaining()) {
        decoder.accept(chunk);
      }
      overwrite(chunk);
    }
    decoder.finish();
  }

  long heldBytes() {
    return budget.usage().used();
  }

  @Override
  public boolean onControl(char type) {
    return passed.add(type);
  }

  @Override
  public boolean onPacket(Packet packet, List<byte[]> attachments) {
    if (packet instanceof Packet.Event event) {
      deliveries.add(new Delivery(event, attachments));
      return passed.add(new Event(event.ackId(), CommandModel.resolve(event.data(), attachments)));
    }
    return passed.add(
        packet instanceof Packet.Connect connect
            ? new Packet.Connect(connect.namespace(), connect.auth(), 0)
            : packet);
  }

  private ByteBuffer cut(ByteBuffer rest) {
    byte[] piece = new byte[1 + Math.min(rest.remaining(), pieceLengths.getAsInt())];
    rest.get(piece, 1, piece.length - 1);
    return ByteBuffer.wrap(piece).position(1);
  }

  /** Jetty reuses its buffers, so nothing may keep one. */
  private static void overwrite(ByteBuffer piece) {
    Arrays.fill(piece.array(), (byte) '?');
  }
}
