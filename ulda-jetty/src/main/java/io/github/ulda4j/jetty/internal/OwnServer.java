package io.github.ulda4j.jetty.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The Jetty server of a host that has none. */
public final class OwnServer {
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
    jetty.setErrorHandler(errorsLoggedBy(handler));
    try {
      // Jetty binds the connectors that it has before it starts its handlers.
      jetty.start();
      ServerConnector connector =
          new OwnConnector(jetty, handler.settings(), handler.headerClaims(), handler::warn);
      connector.setHost(host);
      connector.setPort(port);
      jetty.addConnector(connector);
      connector.start();
      return new OwnServer(jetty, connector.getLocalPort());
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
  }

  /** A browser shows its page nothing of this refusal, so the log must. */
  private static ErrorHandler errorsLoggedBy(UldaHandler handler) {
    return new ErrorHandler() {
      @Override
      public boolean handle(Request request, Response response, Callback callback)
          throws Exception {
        if (response.getStatus() == HttpStatus.REQUEST_HEADER_FIELDS_TOO_LARGE_431) {
          handler.warn(
              "Refused a request with over "
                  + OwnConnector.MAX_HEAD_BYTES
                  + " bytes of headers, such as cookies");
        }
        return super.handle(request, response, callback);
      }
    };
  }

  public int port() {
    return port;
  }

  public void stop() {
    LifeCycle.stop(jetty);
  }
}
