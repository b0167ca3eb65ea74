package io.github.ulda4j.examples.standalone;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A connected client on bare sockets, which can stop in mid-packet and reads nothing unasked. */
final class RudeClient {
  private static final Pattern SID = Pattern.compile("\"sid\":\"([^\"]+)\"");
  private static final byte[] FILLER = "A".repeat(1 << 16).getBytes(ISO_8859_1);
  private static final int TEXT = 0x81;
  private static final int BINARY = 0x82;

  private final int port;
  private final Collection<Socket> sockets;
  private final Socket socket;
  private final InputStream input;
  private String target = "/socket.io/?EIO=4&transport=";

  /** Its sockets are added to a collection, for the caller to close. */
  private RudeClient(int port, Collection<Socket> sockets) throws IOException {
    this.port = port;
    this.sockets = sockets;
    socket = open();
    input = new BufferedInputStream(socket.getInputStream(), 512);
  }

  static RudeClient webSocket(int port, Collection<Socket> sockets) throws IOException {
    RudeClient client = new RudeClient(port, sockets);
    client.target += "websocket";
    client.request(
        client.socket,
        "GET",
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            + "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n");
    client.readThrough("}");
    client.text("40{\"uldaTransfer\":1}");
    client.readThrough("}");
    return client;
  }

  static RudeClient polling(int port, Collection<Socket> sockets) throws IOException {
    RudeClient client = new RudeClient(port, sockets);
    client.target += "polling";
    client.request(client.socket, "GET", "");
    Matcher sid = SID.matcher(client.readThrough("}"));
    client.target += "&sid=" + sid.results().findFirst().orElseThrow(EOFException::new).group(1);
    client.post("40{\"uldaTransfer\":1}");
    client.request(client.socket, "GET", "");
    client.readThrough("}");
    return client;
  }

  void text(String packet) throws IOException {
    socket.getOutputStream().write(frameHeader(TEXT, packet.length()));
    socket.getOutputStream().write(packet.getBytes(ISO_8859_1));
  }

  /** Sends the first {@code sent} bytes of an attachment. */
  void attachment(int length, int sent) throws IOException {
    socket.getOutputStream().write(frameHeader(BINARY, length));
    fill(sent);
  }

  /** Sends that many attachments of one byte in a single write. */
  void tinyAttachments(int count) throws IOException {
    String frame = new String(frameHeader(BINARY, 1), ISO_8859_1) + "A";
    socket.getOutputStream().write(frame.repeat(count).getBytes(ISO_8859_1));
  }

  void post(String body) throws IOException {
    beginPost(body, 0, 0);
    readThrough("\r\n\r\nok");
  }

  /** Posts the text, then {@code sent} of the {@code promised} digits of Base64. */
  void beginPost(String text, int promised, int sent) throws IOException {
    request(socket, "POST", "Content-Length: " + (text.length() + promised) + "\r\n");
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    fill(sent);
  }

  /** Asks for output on a second socket, and leaves it there. */
  void poll() throws IOException {
    request(open(), "GET", "");
  }

  String readThrough(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    while (text.indexOf(end, text.length() - end.length()) < 0) {
      int next = input.read();
      if (next < 0) {
        throw new EOFException();
      }
      text.append((char) next);
      if (text.indexOf("HTTP/1.1 400", text.length() - 12) >= 0) {
        throw new EOFException("the session has been closed");
      }
    }
    return text.toString();
  }

  void hangUp() throws IOException {
    socket.close();
  }

  private Socket open() throws IOException {
    Socket opened = new Socket();
    sockets.add(opened);
    opened.setReceiveBufferSize(4096);
    opened.setTcpNoDelay(true);
    opened.setSoTimeout((int) ServerProcess.PATIENCE.toMillis());
    opened.connect(new InetSocketAddress("127.0.0.1", port));
    return opened;
  }

  private void request(Socket on, String method, String headers) throws IOException {
    String head = method + " " + target + " HTTP/1.1\r\nHost: 127.0.0.1\r\n" + headers + "\r\n";
    on.getOutputStream().write(head.getBytes(ISO_8859_1));
  }

  /** The mask is zero, so the payload goes as it is. */
  private static byte[] frameHeader(int type, int length) {
    ByteBuffer header = ByteBuffer.allocate(14).put((byte) type);
    if (length < 126) {
      header.put((byte) (0x80 | length));
    } else if (length < 1 << 16) {
      header.put((byte) 0xFE).putShort((short) length);
    } else {
      header.put((byte) 0xFF).putLong(length);
    }
    return Arrays.copyOf(header.putInt(0).array(), header.position());
  }

  private void fill(int length) throws IOException {
    for (int left = length; left > 0; left -= FILLER.length) {
      socket.getOutputStream().write(FILLER, 0, Math.min(left, FILLER.length));
    }
  }
}
