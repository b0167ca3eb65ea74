package io.github.ulda4j.testkit;

/**
 * A client could not connect. If the server refused its Socket.IO CONNECT, the message is the
 * server's. Otherwise it is the transport's, with the HTTP status if there was one.
 */
public final class ConnectionRefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ConnectionRefusedException(String message) {
    super(message);
  }
}
