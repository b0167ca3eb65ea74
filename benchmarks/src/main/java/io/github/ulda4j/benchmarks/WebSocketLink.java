package io.github.ulda4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** As much of a WebSocket client as the load needs. */
final class WebSocketLink implements Link {
  private static final int TEXT = 1;
  private static final int BINARY = 2;
  private static final int CLOSE = 8;

  private final Receiver receiver;
  private final Pipe pipe;
  private ByteBuffer fragments = ByteBuffer.allocate(0);
  private boolean inText;
  private boolean upgraded;

  WebSocketLink(Loop loop, Endpoint server, Receiver receiver) {
    this.receiver = receiver;
    pipe = new Pipe(loop, server, this::read);
    pipe.send(
        "GET "
            + PATH
            + "websocket HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            + "Sec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\nSec-WebSocket-Version: 13\r\n\r\n",
        ByteBuffer.allocate(0));
  }

  @Override
  public void text(String text) {
    frame(TEXT, text.getBytes(UTF_8), 0, text.length());
  }

  @Override
  public void binary(byte[] bytes, int offset, int length) {
    frame(BINARY, bytes, offset, length);
  }

  @Override
  public void flush() {
    pipe.flush();
  }

  @Override
  public void close() {
    pipe.close();
  }

  private void frame(int opcode, byte[] bytes, int offset, int length) {
    ByteBuffer out = pipe.output(length + 14).put((byte) (0x80 | opcode));
    if (length < 126) {
      out.put((byte) (0x80 | length));
    } else if (length < 65_536) {
      out.put((byte) 0xFE).putShort((short) length);
    } else {
      out.put((byte) 0xFF).putLong(length);
    }
    out.putInt(0x5A5A5A5A);
    byte[] target = out.array();
    int start = out.arrayOffset() + out.position();
    out.put(bytes, offset, length);
    for (int i = start; i < start + length; i++) {
      target[i] = (byte) (target[i] ^ 0x5A);
    }
  }

  private void read(ByteBuffer in) {
    String head = upgraded ? null : Pipe.httpHead(in);
    if (head != null) {
      Client.check(head.startsWith("HTTP/1.1 101"), head);
      in.position(in.position() + head.length());
      upgraded = true;
    }
    boolean more = upgraded;
    while (more) {
      more = readFrame(in);
    }
  }

  private boolean readFrame(ByteBuffer in) {
    int at = in.position();
    int length = in.remaining() < 2 ? 0 : in.get(at + 1) & 0x7F;
    int prefix = length == 127 ? 10 : length == 126 ? 4 : 2;
    if (prefix > 2 && in.remaining() >= prefix) {
      length = prefix == 4 ? in.getChar(at + 2) : (int) in.getLong(at + 2);
    }
    if (in.remaining() < prefix + length) {
      return false;
    }
    int opcode = in.get(at) & 0x0F;
    boolean last = in.get(at) < 0;
    byte[] data = new byte[length];
    in.position(at + prefix).get(data);
    Client.check(opcode < CLOSE, "the server sent a control frame");
    inText = opcode == 0 ? inText : opcode == TEXT;
    if (!last || opcode == 0) {
      fragments = Pipe.withRoom(fragments, length).put(data);
      if (!last) {
        return true;
      }
      data = new byte[fragments.position()];
      fragments.flip().get(data).clear();
    }
    if (inText) {
      receiver.onText(new String(data, UTF_8));
    } else {
      receiver.onBinary(data);
    }
    return true;
  }
}
