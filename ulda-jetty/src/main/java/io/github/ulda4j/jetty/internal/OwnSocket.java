package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.jetty.internal.transport.HeaderRoom;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.thread.Scheduler;
import org.eclipse.jetty.websocket.core.WebSocketConnection;

/**
 * A socket of our own connector. It knows how long it has waited for a request, and is charged for
 * its headers until it becomes a WebSocket.
 */
final class OwnSocket extends SocketChannelEndPoint {
  private final HeaderMeter meter = new HeaderMeter();
  private final SelectionKey key;
  private final HeaderRoom room;
  private final HeaderRoom.Claim headers;
  private volatile long awaitsRequestSince = System.nanoTime();

  OwnSocket(
      SocketChannel channel,
      ManagedSelector selector,
      SelectionKey key,
      Scheduler scheduler,
      HeaderRoom room) {
    super(channel, selector, key, scheduler);
    this.key = key;
    this.room = room;
    headers = room.new Claim(channel.socket().getInetAddress(), this::close);
  }

  @Override
  public int fill(ByteBuffer buffer) throws IOException {
    if (!speaksHttp()) {
      return super.fill(buffer);
    }
    int filled = room.isFarOverdrawn() ? 0 : super.fill(buffer);
    if (filled > 0) {
      meter.received(buffer, filled);
    }
    return filled;
  }

  @Override
  protected void needsFillInterest() {
    if (speaksHttp()) {
      headers.hold(meter.whenParsed());
    }
    super.needsFillInterest();
  }

  @Override
  public void upgrade(Connection webSocket) {
    headers.release();
    super.upgrade(webSocket);
  }

  /** Jetty is done with it. The selector keeps its key until it next selects. */
  void destroyed() {
    key.attach(null);
    headers.release();
  }

  void beginRequest(Request request) {
    headers.hold(meter.begin(request));
  }

  void endRequest() {
    awaitsRequestSince = System.nanoTime();
    meter.end();
    headers.hold(meter.whenParsed());
  }

  /** Whether it carries neither a WebSocket nor a request whose headers are complete. */
  boolean awaitsRequest() {
    return !meter.isInRequest() && speaksHttp();
  }

  long awaitsRequestSince() {
    return awaitsRequestSince;
  }

  private boolean speaksHttp() {
    return !(getConnection() instanceof WebSocketConnection);
  }
}
