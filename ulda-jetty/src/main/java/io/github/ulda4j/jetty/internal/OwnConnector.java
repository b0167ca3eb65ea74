package io.github.ulda4j.jetty.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.heap.Descriptors;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.transport.HeaderClaims;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpCompliance;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SelectorManager;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * The port of a server that has no host. When it has too many sockets it stops accepting until it
 * has closed some, idle ones first. It counts them itself, because Jetty's NetworkConnectionLimit
 * is missing from most of 12.0.
 */
final class OwnConnector extends ServerConnector {
  private static final int ACCEPT_QUEUE = 4096;

  /** A polling client has one socket for each direction, and a third while it upgrades. */
  private static final int SOCKETS_PER_CONNECTION = 3;

  private static final int SPARE_SOCKETS = 256;

  /** Node's own limit, so that cookies which work with other Socket.IO servers work here. */
  static final int MAX_HEAD_BYTES = 16 * 1024;

  /** One socket in this many is closed at a time, since each round looks at all of them. */
  private static final int SOCKETS_PER_CLOSE = 32;

  private static final long ROUND_MILLIS = 50;

  private final long maxSockets;
  private final HeaderClaims headers;
  private final Consumer<String> warn;

  @GuardedBy("this")
  private long sockets;

  @GuardedBy("this")
  private boolean closingSome;

  OwnConnector(Server jetty, Settings settings, HeaderClaims headers, Consumer<String> warn) {
    super(jetty, http());
    this.headers = headers;
    this.warn = warn;
    long connections = Math.min(settings.limit(Limit.CONNECTIONS), 1 << 24);
    maxSockets =
        Math.min(connections * SOCKETS_PER_CONNECTION + SPARE_SOCKETS, Descriptors.forSockets());
    setAcceptQueueSize(ACCEPT_QUEUE);
    addBean(
        new SelectorManager.AcceptListener() {
          @Override
          public void onAccepting(SelectableChannel channel) {
            countSockets(1);
          }

          @Override
          public void onAcceptFailed(SelectableChannel channel, Throwable cause) {
            countSockets(-1);
          }
        });
  }

  @Override
  protected SocketChannelEndPoint newEndPoint(
      SocketChannel channel, ManagedSelector selector, SelectionKey key) {
    SocketChannelEndPoint endPoint = new OwnSocket(channel, selector, key, getScheduler(), headers);
    endPoint.setIdleTimeout(getIdleTimeout());
    return endPoint;
  }

  @Override
  protected void onEndPointClosed(EndPoint endPoint) {
    super.onEndPointClosed(endPoint);
    ((OwnSocket) endPoint).destroyed();
    countSockets(-1);
  }

  private synchronized void countSockets(int opened) {
    sockets += opened;
    setAccepting(sockets < maxSockets);
    if (sockets >= maxSockets && !closingSome) {
      closingSome = true;
      getScheduler().schedule(this::closeSome, ROUND_MILLIS, MILLISECONDS);
    }
  }

  private void closeSome() {
    try {
      warn.accept(
          "The port has all the sockets that "
              + (maxSockets < Descriptors.forSockets() ? "Limit.CONNECTIONS" : "ulimit -n")
              + " allows: closing idle ones, and then those of the client with the most");
      Ranking<EndPoint> ranking = new Ranking<>();
      long now = System.nanoTime();
      getConnectedEndPoints().forEach(socket -> ((OwnSocket) socket).enterIn(ranking, now));
      ranking.inOrder(maxSockets).stream()
          .limit(1 + maxSockets / SOCKETS_PER_CLOSE)
          .forEach(EndPoint::close);
    } finally {
      endRound();
    }
  }

  /** Another round follows if the port is still full. */
  private synchronized void endRound() {
    closingSome = false;
    countSockets(0);
  }

  private static HttpConnectionFactory http() {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    http.addCustomizer(OwnSocket::follow);
    http.setRequestHeaderSize(MAX_HEAD_BYTES);
    // Node's polling sends an IPv6 address without its brackets. Only Origins reads the host.
    http.setHttpCompliance(
        http.getHttpCompliance().with("ulda", HttpCompliance.Violation.UNSAFE_HOST_HEADER));
    // Jetty would build this cache, of about 100 KiB, for every polling socket.
    http.setHeaderCacheSize(0);
    return new HttpConnectionFactory(http);
  }
}
