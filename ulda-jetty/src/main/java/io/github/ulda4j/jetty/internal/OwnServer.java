package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.Settings;
import io.github.ulda4j.jetty.internal.transport.InlineEndPoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The Jetty server of a host that has none. */
public final class OwnServer {
  private static final int ACCEPT_QUEUE = 4096;

  /** A polling client has one socket for each direction, and a third while it upgrades. */
  private static final int SOCKETS_PER_CONNECTION = 3;

  private static final int SPARE_SOCKETS = 256;

  private final Server jetty;
  private final int port;

  private OwnServer(Server jetty, int port) {
    this.jetty = jetty;
    this.port = port;
  }

  public static OwnServer start(UldaHandler handler, String host, int port) {
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("port must be from 0 to 65535, but is " + port);
    }
    QueuedThreadPool threads = new QueuedThreadPool();
    threads.setName("ulda-http");
    Server jetty = new Server(threads);
    handler.addHealthRoutes();
    jetty.setHandler(handler);
    ServerConnector connector = connector(jetty, handler.settings());
    connector.setHost(host);
    connector.setPort(port);
    try {
      // Jetty binds the connectors that it has before it starts its handlers.
      jetty.start();
      jetty.addConnector(connector);
      connector.start();
    } catch (Exception failure) {
      LifeCycle.stop(jetty);
      handler.setServer(null);
      if (failure instanceof IOException io) {
        throw new UncheckedIOException(io.getMessage(), io);
      }
      throw failure instanceof RuntimeException unchecked
          ? unchecked
          : new IllegalStateException("the server did not start", failure);
    }
    return new OwnServer(jetty, connector.getLocalPort());
  }

  public int port() {
    return port;
  }

  public void stop() {
    LifeCycle.stop(jetty);
  }

  private static ServerConnector connector(Server jetty, Settings settings) {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    // Jetty would build this cache, of about 100 KiB, for every polling socket.
    http.setHeaderCacheSize(0);
    ServerConnector connector =
        new ServerConnector(jetty, new HttpConnectionFactory(http)) {
          @Override
          protected SocketChannelEndPoint newEndPoint(
              SocketChannel channel, ManagedSelector selector, SelectionKey key) {
            SocketChannelEndPoint endPoint =
                new InlineEndPoint(channel, selector, key, getScheduler());
            endPoint.setIdleTimeout(getIdleTimeout());
            return endPoint;
          }
        };
    connector.setAcceptQueueSize(ACCEPT_QUEUE);
    long sockets =
        Math.min(settings.limit(Limit.CONNECTIONS), 1 << 24) * SOCKETS_PER_CONNECTION
            + SPARE_SOCKETS;
    connector.addBean(new NetworkConnectionLimit((int) sockets, connector));
    return connector;
  }
}
