package io.github.ulda4j.postgres.internal.socket;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;

/**
 * A connection to PostgreSQL's Unix socket, in the form of the {@link Socket} that the driver needs
 * and the JDK does not offer. The superclass never connects: it only keeps the options that the
 * driver sets. One thread at a time reads or writes, and any thread may close.
 */
public final class UnixSocket extends Socket {
  /** The JDK copies all that a call is given into a direct buffer, which its thread then keeps. */
  private static final int MAX_BYTES_PER_CALL = 128 << 10;

  private final String directory;
  private final String requiredPeer;
  private final SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
  private final Selector selector = Selector.open();

  /** {@code requiredPeer} is the system user that the server must run as, or empty for any. */
  public UnixSocket(String directory, String requiredPeer) throws IOException {
    this.directory = directory;
    this.requiredPeer = requiredPeer;
  }

  public static Path file(String directory, int port) {
    return Path.of(directory, ".s.PGSQL." + port);
  }

  @Override
  public void connect(SocketAddress endpoint, int timeoutMillis) throws IOException {
    int port = ((InetSocketAddress) endpoint).getPort();
    long start = System.nanoTime();
    channel.configureBlocking(false);
    channel.connect(UnixDomainSocketAddress.of(file(directory, port)));
    while (!channel.finishConnect()) {
      await(SelectionKey.OP_CONNECT, timeoutMillis, start);
    }
    if (!requiredPeer.isEmpty()
        && !requiredPeer.equals(
            channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName())) {
      throw new SocketException("the server does not run as the user in requirepeer");
    }
  }

  @Override
  public InputStream getInputStream() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer buffer = window(bytes, offset, length);
        long start = System.nanoTime();
        int count;
        while ((count = channel.read(buffer)) == 0 && length > 0) {
          await(SelectionKey.OP_READ, getSoTimeout(), start);
        }
        return count;
      }
    };
  }

  @Override
  public OutputStream getOutputStream() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        int sent = 0;
        while (sent < length) {
          int count = channel.write(window(bytes, offset + sent, length - sent));
          if (count == 0) {
            await(SelectionKey.OP_WRITE, 0, 0);
          }
          sent += count;
        }
      }
    };
  }

  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized") // All three closes are thread-safe.
  public void close() throws IOException {
    try (channel;
        selector) {
      super.close();
    }
  }

  private static ByteBuffer window(byte[] bytes, int offset, int length) {
    return ByteBuffer.wrap(bytes, offset, Math.min(length, MAX_BYTES_PER_CALL));
  }

  /** Waits until the operation may be possible. A timeout of zero is none. */
  private void await(int operation, int timeoutMillis, long startNanos) throws IOException {
    long left = timeoutMillis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    if (timeoutMillis > 0 && left <= 0) {
      throw new SocketTimeoutException();
    }
    // A TCP socket ignores an interrupt, whereas a selector would return at once, again and again.
    boolean interrupted = Thread.interrupted();
    try {
      channel.register(selector, operation);
      selector.select(key -> {}, timeoutMillis > 0 ? left : 0);
    } catch (ClosedSelectorException | CancelledKeyException closed) {
      throw new SocketException("Socket closed");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
