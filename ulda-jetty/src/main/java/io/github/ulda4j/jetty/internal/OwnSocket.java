package io.github.ulda4j.jetty.internal;

import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.util.thread.Scheduler;
import org.eclipse.jetty.websocket.core.WebSocketConnection;

/** A socket of our own connector, which knows how long it has waited for a request. */
final class OwnSocket extends SocketChannelEndPoint {
  private volatile boolean inRequest;
  private volatile long awaitsRequestSince = System.nanoTime();

  OwnSocket(
      SocketChannel channel, ManagedSelector selector, SelectionKey key, Scheduler scheduler) {
    super(channel, selector, key, scheduler);
  }

  void beginRequest() {
    inRequest = true;
  }

  void endRequest() {
    awaitsRequestSince = System.nanoTime();
    inRequest = false;
  }

  /** Whether it carries neither a WebSocket nor a request whose headers are complete. */
  boolean awaitsRequest() {
    return !inRequest && !(getConnection() instanceof WebSocketConnection);
  }

  long awaitsRequestSince() {
    return awaitsRequestSince;
  }
}
