package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.session.Client;
import io.github.ulda4j.jetty.internal.transport.Exchange;
import io.github.ulda4j.jetty.internal.transport.HeaderClaims;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.EndPoint;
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
  private final Object client;
  private final HeaderClaims claims;
  private final HeaderClaims.Claim headers;
  private volatile long awaitsRequestSince = System.nanoTime();

  OwnSocket(
      SocketChannel channel,
      ManagedSelector selector,
      SelectionKey key,
      Scheduler scheduler,
      HeaderClaims claims) {
    super(channel, selector, key, scheduler);
    this.key = key;
    this.claims = claims;
    InetAddress address = channel.socket().getInetAddress();
    client = Client.keyOf(address);
    headers = claims.new Claim(address, this::close);
  }

  @Override
  public int fill(ByteBuffer buffer) throws IOException {
    if (!speaksHttp()) {
      return super.fill(buffer);
    }
    int filled = claims.isFarOverdrawn() ? 0 : super.fill(buffer);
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

  /**
   * Marks the request's socket as busy until its response has ended. Early Jetty 12.0 does not
   * count a connection's messages, so it cannot tell.
   */
  static Request follow(Request request, HttpFields.Mutable responseHeaders) {
    OwnSocket socket = (OwnSocket) request.getConnectionMetaData().getConnection().getEndPoint();
    socket.headers.hold(socket.meter.begin(request));
    Exchange.whenEnded(request, socket::endRequest);
    return request;
  }

  private void endRequest() {
    awaitsRequestSince = System.nanoTime();
    meter.end();
    headers.hold(meter.whenParsed());
  }

  /**
   * Enters it among the sockets that may be closed. It counts as stalled while it carries neither a
   * WebSocket nor a request whose headers are complete, since closing it then harms nothing. Among
   * the busy sockets of a client, the newest goes first.
   */
  void enterIn(Ranking<EndPoint> ranking, long now) {
    boolean idle = !meter.isInRequest() && speaksHttp();
    long age = now - awaitsRequestSince;
    ranking.add(this, client, 1, idle, idle ? age : -age);
  }

  private boolean speaksHttp() {
    return !(getConnection() instanceof WebSocketConnection);
  }
}
