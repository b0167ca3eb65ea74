package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.internal.Settings;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.jetty.internal.transport.Exchange;
import java.security.Principal;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.websocket.core.WebSocketComponents;
import org.jspecify.annotations.Nullable;

/** Ties a server to Jetty: it follows the host's lifecycle, and picks out its own requests. */
public final class UldaHandler extends Handler.Wrapper {
  private final Configuration configuration;
  private final String pathWithSlash;
  private volatile boolean healthRoutes;
  private volatile @Nullable RunningServer running;
  private @Nullable WebSocketComponents webSockets;

  /** Jetty closes its connectors before it stops handlers, which is too late to deliver replies. */
  private final LifeCycle.Listener drainFirst =
      new LifeCycle.Listener() {
        @Override
        public void lifeCycleStopping(LifeCycle host) {
          drain();
        }

        /** Jetty does not stop the handlers of a context that failed to start. */
        @Override
        public void lifeCycleFailure(LifeCycle host, Throwable cause) {
          drain();
        }
      };

  public UldaHandler(Configuration configuration) {
    this.configuration = configuration;
    this.pathWithSlash = configuration.path() + "/";
    this.healthRoutes = configuration.healthRoutes();
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) throws Exception {
    String path = Request.getPathInContext(request);
    RunningServer server = running;
    if (server != null && (pathWithSlash.equals(path) || configuration.path().equals(path))) {
      server.endpoint.handle(new Exchange(request, response, callback));
    } else if (healthRoutes && "/health".equals(path)) {
      new Exchange(request, response, callback).reply(HttpStatus.OK_200, "alive\n");
    } else if (healthRoutes && "/ready".equals(path)) {
      Exchange exchange = new Exchange(request, response, callback);
      var unused =
          readiness()
              .thenAccept(
                  ready ->
                      exchange.reply(
                          ready ? HttpStatus.OK_200 : HttpStatus.SERVICE_UNAVAILABLE_503,
                          ready ? "ready\n" : "not ready\n"));
    } else {
      return super.handle(request, response, callback);
    }
    return true;
  }

  @Override
  protected void doStart() throws Exception {
    webSockets =
        new WebSocketComponents(
            null, null, getServer().getByteBufferPool(), null, null, getServer().getThreadPool());
    addManaged(webSockets);
    running = RunningServer.start(configuration, webSockets);
    getServer().addEventListener(drainFirst);
    super.doStart();
  }

  @Override
  protected void doStop() throws Exception {
    RunningServer server = running;
    if (server != null) {
      // A context that stops alone has ceased to pass requests on before it tells anyone.
      server.endpoint.cutOff();
    }
    drain();
    getServer().removeEventListener(drainFirst);
    super.doStop();
    removeBean(webSockets);
  }

  public void drain() {
    RunningServer server = running;
    if (server != null) {
      server.stop();
    }
  }

  public void stopWaiting() {
    RunningServer server = running;
    if (server != null) {
      server.stopWaiting();
    }
  }

  public CompletableFuture<Boolean> readiness() {
    RunningServer server = running;
    return server == null ? CompletableFuture.completedFuture(false) : server.readiness();
  }

  public Map<Limit, Usage> usage() {
    RunningServer server = running;
    return server == null ? new Budgets(configuration.settings()).usage() : server.router.usage();
  }

  public int disconnect(Predicate<? super Principal> principal) {
    RunningServer server = running;
    return server == null ? 0 : server.endpoint.disconnect(principal);
  }

  void addHealthRoutes() {
    healthRoutes = true;
  }

  Settings settings() {
    return configuration.settings();
  }
}
