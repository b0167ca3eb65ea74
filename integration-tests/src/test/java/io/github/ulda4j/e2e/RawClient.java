package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.OwnedRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.json.JSONObject;

/**
 * A client for what no real one would do. It has no thread, so it reads only when the test asks. A
 * text frame is a string of one byte per character, and a binary frame is an array.
 */
abstract class RawClient implements AutoCloseable {
  static final String ENDPOINT = "/socket.io/?EIO=4&transport=";
  static final String OK = "{\"ok\":true}";

  /** The fields of the OPEN packet. */
  JSONObject handshake;

  boolean answersPings = true;

  /** A Socket.IO packet from the server. */
  record Packet(String header, List<byte[]> attachments) {}

  abstract void send(Object... frames) throws IOException;

  /** Begins a text frame that claims more bytes than these, and leaves it unfinished. */
  abstract void sendUnfinished(String start, int claimedLength) throws IOException;

  /** Returns the next frame, or null once the server has ended the connection. */
  abstract Object receive() throws IOException;

  @Override
  public abstract void close() throws IOException;

  final void readHandshake() throws IOException {
    handshake = new JSONObject(((String) receive()).substring(1));
  }

  final void connect() throws IOException {
    send("40{\"uldaTransfer\":1}");
    assertThat(next().header()).startsWith("40{\"sid\":");
  }

  /** Returns the next packet, or null at the end. */
  final Packet next() throws IOException {
    String header = (String) nextData();
    if (header == null) {
      return null;
    }
    int count =
        header.matches("4[56].*") ? Integer.parseInt(header.substring(2, header.indexOf('-'))) : 0;
    List<byte[]> attachments = new ArrayList<>();
    while (attachments.size() < count) {
      attachments.add((byte[]) nextData());
    }
    return new Packet(header, attachments);
  }

  /** Returns the JSON of the next packet, which must be the ACK with that ID. */
  final String ack(int id) throws IOException {
    Packet packet = next();
    assertThat(packet).as("the ACK of command " + id).isNotNull();
    String header = packet.header();
    assertThat(header).matches("4(3|6\\d+-)" + id + "\\[.*");
    return header.substring(header.indexOf('[') + 1, header.length() - 1);
  }

  final String call(String name, Object body) throws IOException {
    send(Packets.command(0, name, body));
    return ack(0);
  }

  final void hello() throws IOException {
    assertThat(call("hello", Map.of())).isEqualTo(OK);
  }

  final void watch(OwnedRecord... records) throws IOException {
    assertThat(call("read", List.of(records))).startsWith("{\"ok\":true");
  }

  /** Returns the headers of the packets that come before the server ends the connection. */
  final List<String> rest() throws IOException {
    List<String> headers = new ArrayList<>();
    for (Packet packet = next(); packet != null; packet = next()) {
      headers.add(packet.header());
    }
    return headers;
  }

  private Object nextData() throws IOException {
    Object frame = receive();
    for (; "2".equals(frame) || "6".equals(frame); frame = receive()) {
      if (answersPings && frame.equals("2")) {
        send("3");
      }
    }
    return frame;
  }
}
