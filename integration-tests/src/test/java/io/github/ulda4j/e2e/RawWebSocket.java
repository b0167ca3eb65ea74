package io.github.ulda4j.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;

/** WebSocket frames over a plain socket. */
final class RawWebSocket extends RawClient {
  static final int FIN = 0x80;
  static final int TEXT = 1;
  static final int BINARY = 2;
  static final int CLOSE = 8;
  static final int PING = 9;
  static final int PONG = 10;

  final HttpSocket socket;
  final HttpSocket.Response response;

  RawWebSocket(int port, String query, String... headers) throws IOException {
    socket = new HttpSocket(port);
    Stream<String> required =
        Stream.of(
            "Connection: Upgrade",
            "Upgrade: websocket",
            "Sec-WebSocket-Version: 13",
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==");
    response =
        socket.get(
            ENDPOINT + "websocket" + query,
            Stream.concat(required, Stream.of(headers)).toArray(String[]::new));
  }

  /** The mask is zero, which leaves the payload as it is. */
  static byte[] frame(int firstByte, long claimedLength, byte[] payload) {
    ByteBuffer frame = ByteBuffer.allocate(14 + payload.length).put((byte) firstByte);
    if (claimedLength >= 0 && claimedLength < 126) {
      frame.put((byte) (0x80 | claimedLength));
    } else if (claimedLength > 0 && claimedLength <= 0xFFFF) {
      frame.put((byte) 0xFE).putShort((short) claimedLength);
    } else {
      frame.put((byte) 0xFF).putLong(claimedLength);
    }
    frame.putInt(0).put(payload);
    return Arrays.copyOf(frame.array(), frame.position());
  }

  static byte[] frame(int firstByte, String payload) {
    return frame(firstByte, payload.length(), payload.getBytes(ISO_8859_1));
  }

  static byte[] encode(Object... frames) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (Object frame : frames) {
      bytes.writeBytes(
          frame instanceof byte[] binary
              ? frame(FIN | BINARY, binary.length, binary)
              : frame(FIN | TEXT, (String) frame));
    }
    return bytes.toByteArray();
  }

  @Override
  void send(Object... frames) throws IOException {
    socket.write(encode(frames));
  }

  @Override
  void sendUnfinished(String start, int claimedLength) throws IOException {
    socket.write(frame(FIN | TEXT, claimedLength, start.getBytes(ISO_8859_1)));
  }

  /** A WebSocket pong comes back as the text {@code pong} and its payload. */
  @Override
  Object receive() throws IOException {
    ByteArrayOutputStream message = new ByteArrayOutputStream();
    try {
      int first = readFrame(message);
      int last = first;
      while ((last & FIN) == 0) {
        last = readFrame(message);
      }
      return switch (first & ~FIN) {
        case TEXT -> message.toString(ISO_8859_1);
        case BINARY -> message.toByteArray();
        case PONG -> "pong " + message.toString(ISO_8859_1);
        case CLOSE -> {
          socket.write(frame(FIN | CLOSE, ""));
          yield null;
        }
        default -> throw new AssertionError("a frame that begins with " + first);
      };
    } catch (EOFException | SocketException dropped) {
      return null;
    }
  }

  /**
   * Returns the status of the next frame, a Close, once the server has ended the socket unasked.
   */
  int awaitCloseStatus() throws IOException {
    ByteArrayOutputStream payload = new ByteArrayOutputStream();
    assertThat(readFrame(payload)).isEqualTo(FIN | CLOSE);
    socket.awaitEnd();
    return ByteBuffer.wrap(payload.toByteArray()).getShort();
  }

  private int readFrame(ByteArrayOutputStream message) throws IOException {
    DataInputStream in = socket.in;
    int first = in.readUnsignedByte();
    int length = in.readUnsignedByte();
    byte[] payload =
        new byte
            [length < 126 ? length : length == 126 ? in.readUnsignedShort() : (int) in.readLong()];
    in.readFully(payload);
    message.writeBytes(payload);
    return first;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
