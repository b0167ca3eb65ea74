package io.github.ulda4j.jetty.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.transport.InlineEndPoint;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SelectorManager;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * The port of a server that has no host. It stops accepting while it has too many sockets, and
 * counts them itself, because Jetty's NetworkConnectionLimit is missing from most of 12.0.
 */
final class OwnConnector extends ServerConnector {
  private static final int ACCEPT_QUEUE = 4096;

  /** A polling client has one socket for each direction, and a third while it upgrades. */
  private static final int SOCKETS_PER_CONNECTION = 3;

  private static final int SPARE_SOCKETS = 256;

  @GuardedBy("this")
  private long socketsLeft;

  OwnConnector(Server jetty, Settings settings) {
    super(jetty, http());
    long connections = Math.min(settings.limit(Limit.CONNECTIONS), 1 << 24);
    socketsLeft = connections * SOCKETS_PER_CONNECTION + SPARE_SOCKETS;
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
    SocketChannelEndPoint endPoint = new InlineEndPoint(channel, selector, key, getScheduler());
    endPoint.setIdleTimeout(getIdleTimeout());
    return endPoint;
  }

  @Override
  protected void onEndPointClosed(EndPoint endPoint) {
    super.onEndPointClosed(endPoint);
    countSockets(-1);
  }

  private synchronized void countSockets(int opened) {
    socketsLeft -= opened;
    setAccepting(socketsLeft > 0);
  }

  private static HttpConnectionFactory http() {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    // Jetty would build this cache, of about 100 KiB, for every polling socket.
    http.setHeaderCacheSize(0);
    return new HttpConnectionFactory(http);
  }
}
