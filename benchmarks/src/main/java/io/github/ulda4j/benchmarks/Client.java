package io.github.ulda4j.benchmarks;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** One Socket.IO connection, with at most one command outstanding. Any refusal fails the run. */
final class Client implements Link.Receiver {
  /** A packet from the server. */
  record Packet(String header, List<byte[]> attachments) {}

  private final Link link;
  private final Runnable onConnected;
  private final List<ByteBuffer> outgoing = new ArrayList<>();
  private Consumer<Packet> onAck = Client::unexpected;
  private Consumer<Packet> onChange = Client::unexpected;
  private Packet incoming = new Packet("", List.of());
  private int missing;
  private int nextAck;

  Client(Loop loop, int port, String transport, Consumer<Client> onConnected) {
    this.onConnected = () -> onConnected.accept(this);
    link =
        transport.equals("polling")
            ? new PollingLink(loop, port, this)
            : new WebSocketLink(loop, port, this);
  }

  /** Adds an attachment to the next command, and returns its placeholder. */
  String attach(byte[] bytes, int offset, int length) {
    outgoing.add(ByteBuffer.wrap(bytes, offset, length));
    return "{\"_placeholder\":true,\"num\":" + (outgoing.size() - 1) + "}";
  }

  String attach(byte[] bytes) {
    return attach(bytes, 0, bytes.length);
  }

  void send(String command, String body, Consumer<Packet> onAck) {
    this.onAck = onAck;
    link.text(
        (outgoing.isEmpty() ? "42" : "45" + outgoing.size() + "-")
            + nextAck++
            + "[\"ulda:"
            + command
            + "\","
            + body
            + "]");
    outgoing.forEach(
        bytes ->
            link.binary(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining()));
    outgoing.clear();
    link.flush();
  }

  void onChange(Consumer<Packet> listener) {
    onChange = listener;
  }

  void close() {
    link.close();
  }

  @Override
  public void onText(String text) {
    if (text.equals("2") || text.startsWith("0")) {
      link.text(text.equals("2") ? "3" : "40{\"uldaTransfer\":1}");
      link.flush();
    } else if (text.startsWith("40")) {
      onConnected.run();
    } else {
      check(missing == 0, "interleaved packets");
      boolean binary = text.startsWith("45") || text.startsWith("46");
      missing = binary ? Integer.parseInt(text, 2, text.indexOf('-'), 10) : 0;
      incoming = new Packet(text, new ArrayList<>(missing));
      deliverIfWhole();
    }
  }

  @Override
  public void onBinary(byte[] bytes) {
    incoming.attachments.add(bytes);
    missing--;
    deliverIfWhole();
  }

  private void deliverIfWhole() {
    if (missing > 0) {
      return;
    }
    if (incoming.header.startsWith("42") || incoming.header.startsWith("45")) {
      onChange.accept(incoming);
    } else {
      check(incoming.header.contains("{\"ok\":true"), incoming.header);
      onAck.accept(incoming);
    }
  }

  static void check(boolean condition, String what) {
    if (!condition) {
      throw new IllegalStateException("unexpected: " + what);
    }
  }

  private static void unexpected(Packet packet) {
    check(false, packet.header);
  }
}
