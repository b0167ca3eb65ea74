package io.github.ulda4j.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One buffered TCP connection to loopback. It is an error for the server to close it. */
final class Pipe {
  private final SocketChannel channel;
  private final @Nullable TlsChannel tls;
  private final SelectionKey key;
  private final Consumer<ByteBuffer> reader;
  private ByteBuffer in = ByteBuffer.allocate(4096);
  private ByteBuffer out = ByteBuffer.allocate(4096);

  /** The reader consumes what it can of the bytes so far. */
  Pipe(Loop loop, Endpoint server, Consumer<ByteBuffer> reader) {
    this.reader = reader;
    try {
      channel =
          SocketChannel.open(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port()));
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
      tls = server.tls() ? new TlsChannel(channel) : null;
      channel.configureBlocking(false);
      key = channel.register(loop.selector, SelectionKey.OP_READ, this);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the output buffer, with room for that many more bytes. */
  ByteBuffer output(int room) {
    out = withRoom(out, room);
    return out;
  }

  void send(String head, ByteBuffer body) {
    output(head.length() + body.remaining()).put(head.getBytes(US_ASCII)).put(body);
    flush();
  }

  void flush() {
    boolean sentAll;
    try {
      sentAll = write(out.flip());
    } catch (IOException e) {
      throw new UncheckedIOException("the server closed a connection", e);
    }
    key.interestOps(SelectionKey.OP_READ | (sentAll ? 0 : SelectionKey.OP_WRITE));
    out.compact();
  }

  void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void onReady() {
    if (key.isWritable()) {
      flush();
    }
    try {
      in = tls == null ? receive(channel, in) : tls.read(in);
    } catch (IOException e) {
      throw new UncheckedIOException("the server closed a connection", e);
    }
    reader.accept(in.flip());
    in = withRoom(in.compact(), 1);
  }

  private boolean write(ByteBuffer bytes) throws IOException {
    if (tls != null) {
      return tls.write(bytes);
    }
    channel.write(bytes);
    return !bytes.hasRemaining();
  }

  /** Appends what has arrived to the buffer, and returns it. */
  static ByteBuffer receive(SocketChannel socket, ByteBuffer buffer) throws IOException {
    if (socket.read(buffer) < 0) {
      throw new IOException("end of stream");
    }
    return buffer;
  }

  /**
   * Returns the HTTP head that the bytes begin with, without consuming it; null while it is
   * incomplete.
   */
  static @Nullable String httpHead(ByteBuffer bytes) {
    String start =
        US_ASCII.decode(bytes.slice(bytes.position(), Math.min(bytes.remaining(), 512))).toString();
    int end = start.indexOf("\r\n\r\n");
    return end < 0 ? null : start.substring(0, end + 4);
  }

  static ByteBuffer withRoom(ByteBuffer buffer, int room) {
    return buffer.remaining() >= room
        ? buffer
        : ByteBuffer.allocate(2 * (buffer.position() + room)).put(buffer.flip());
  }
}
