package io.github.ulda4j.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plain socket that speaks HTTP/1.1, as well or as badly as a test wants. */
final class HttpSocket implements AutoCloseable {
  /** Fixed and small, so that the kernel does not take in what the test refuses to read. */
  private static final int RECEIVE_BUFFER = 128 * 1024;

  final DataInputStream in;
  private final Socket socket = new Socket();

  /** The headers' names are in lower case. */
  record Response(int status, Map<String, String> headers, String body) {}

  HttpSocket(int port) throws IOException {
    socket.setReceiveBufferSize(RECEIVE_BUFFER);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) Rig.PATIENCE.toMillis());
    socket.connect(new InetSocketAddress("127.0.0.1", port));
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  static String head(String method, String target, String... headers) {
    return Stream.concat(
            Stream.of(method + " " + target + " HTTP/1.1", "Host: localhost"), Stream.of(headers))
        .collect(Collectors.joining("\r\n", "", "\r\n\r\n"));
  }

  /** Writes each character as one byte. */
  HttpSocket write(String bytes) throws IOException {
    return write(bytes.getBytes(ISO_8859_1));
  }

  HttpSocket write(byte[] bytes) throws IOException {
    try {
      socket.getOutputStream().write(bytes);
    } catch (SocketException dropped) {
      // The server need not wait for the rest of bad input. The next read finds the end.
    }
    return this;
  }

  Response get(String target, String... headers) throws IOException {
    return write(head("GET", target, headers)).response();
  }

  Response response() throws IOException {
    int status = Integer.parseInt(line().split(" ")[1]);
    Map<String, String> headers = new HashMap<>();
    for (String line = line(); !line.isEmpty(); line = line()) {
      String[] field = line.split(":", 2);
      headers.put(field[0].toLowerCase(Locale.ROOT), field[1].strip());
    }
    byte[] body = new byte[Integer.parseInt(headers.getOrDefault("content-length", "0"))];
    in.readFully(body);
    return new Response(status, headers, new String(body, ISO_8859_1));
  }

  /** Discards what comes until the server closes the socket, and fails if it never does. */
  void awaitEnd() throws IOException {
    try {
      in.transferTo(OutputStream.nullOutputStream());
    } catch (SocketException reset) {
      // That is an end too.
    }
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.readUnsignedByte(); next != '\n'; next = in.readUnsignedByte()) {
      line.append((char) next);
    }
    return line.toString().strip();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
