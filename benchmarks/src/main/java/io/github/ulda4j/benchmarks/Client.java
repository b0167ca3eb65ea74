package io.github.ulda4j.benchmarks;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One Socket.IO connection. Any refusal fails the run. */
final class Client implements Link.Receiver {
  /** A packet from the server. */
  record Packet(String header, List<byte[]> attachments) {}

  private final Link link;
  private final Runnable onConnected;
  private final List<ByteBuffer> outgoing = new ArrayList<>();
  private final Map<Integer, Consumer<Packet>> awaitedAcks = new HashMap<>();
  private Consumer<Packet> onChange = Client::unexpected;
  private Packet incoming = new Packet("", List.of());
  private int missing;
  private int nextAck;

  Client(Loop loop, Endpoint server, Consumer<Client> onConnected) {
    this.onConnected = () -> onConnected.accept(this);
    link =
        server.transport().equals("polling")
            ? new PollingLink(loop, server, this)
            : new WebSocketLink(loop, server, this);
  }

  /** Runs the loop until a new client is connected. */
  static Client connect(Loop loop, Endpoint server) {
    CompletableFuture<Client> connected = new CompletableFuture<>();
    Client client = new Client(loop, server, connected::complete);
    loop.runUntil(connected::isDone);
    return client;
  }

  static List<Client> connect(Loop loop, Endpoint server, int count) {
    return Stream.generate(() -> connect(loop, server)).limit(count).toList();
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
    awaitedAcks.put(nextAck, onAck);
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
      requireNonNull(awaitedAcks.remove(ackNumber(incoming.header))).accept(incoming);
    }
  }

  private static int ackNumber(String header) {
    int start = header.startsWith("46") ? header.indexOf('-') + 1 : 2;
    return Integer.parseInt(header, start, header.indexOf('['), 10);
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
