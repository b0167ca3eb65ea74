package io.github.ulda4j.benchmarks;

import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.NoSuchAlgorithmException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;

/** The client's side of TLS, between a {@link Pipe}'s buffers and its socket. */
final class TlsChannel {
  /** No record is larger, encrypted or not. */
  private static final int RECORD = 17 * 1024;

  private final SocketChannel socket;
  private final SSLEngine engine;
  private final ByteBuffer received = ByteBuffer.allocate(4 * RECORD);
  private final ByteBuffer unsent = ByteBuffer.allocate(RECORD).flip();

  /** Shakes hands, for which the socket must still block. */
  TlsChannel(SocketChannel socket) throws IOException {
    this.socket = socket;
    try {
      engine = SSLContext.getDefault().createSSLEngine();
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
    engine.setUseClientMode(true);
    engine.beginHandshake();
    ByteBuffer nothing = ByteBuffer.allocate(0);
    ByteBuffer unused = ByteBuffer.allocate(RECORD);
    while (engine.getHandshakeStatus() != NOT_HANDSHAKING) {
      switch (engine.getHandshakeStatus()) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> sendRecord(nothing);
        default -> {
          if (!decryptRecord(unused)) {
            Pipe.receive(socket, received);
          }
        }
      }
    }
  }

  /** Sends what the socket takes of these bytes, and returns whether that was all. */
  boolean write(ByteBuffer plain) throws IOException {
    if (unsent.hasRemaining()) {
      socket.write(unsent);
    }
    while (!unsent.hasRemaining() && plain.hasRemaining()) {
      sendRecord(plain);
    }
    return !unsent.hasRemaining();
  }

  /** Appends what has arrived to the buffer, and returns it or a larger one. */
  ByteBuffer read(ByteBuffer plain) throws IOException {
    Pipe.receive(socket, received);
    ByteBuffer grown = Pipe.withRoom(plain, received.position() + RECORD);
    boolean more = true;
    while (more && received.position() > 0) {
      more = decryptRecord(grown);
    }
    return grown;
  }

  private void sendRecord(ByteBuffer plain) throws IOException {
    engine.wrap(plain, unsent.clear());
    socket.write(unsent.flip());
  }

  private boolean decryptRecord(ByteBuffer plain) throws IOException {
    SSLEngineResult result = engine.unwrap(received.flip(), plain);
    received.compact();
    return result.bytesConsumed() > 0;
  }
}
