package io.github.ulda4j.jetty.internal;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.router.ServerAdministration;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.host.HostLogin;
import io.github.ulda4j.jetty.internal.transport.Exchange;
import io.github.ulda4j.jetty.internal.transport.HeaderClaims;
import io.github.ulda4j.jetty.internal.transport.Screening;
import java.security.Principal;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.websocket.core.WebSocketComponents;
import org.jspecify.annotations.Nullable;

/** Ties a server to Jetty: it follows the host's lifecycle, and picks out its own requests. */
public final class UldaHandler extends Handler.Wrapper {
  private final Configuration configuration;
  private final HostLogin login;
  private final Runs runs;
  private volatile boolean healthRoutes;
  private @Nullable WebSocketComponents webSockets;

  /** Jetty closes its connectors before it stops handlers, which is too late to deliver replies. */
  private final LifeCycle.Listener drainFirst =
      new LifeCycle.Listener() {
        @Override
        public void lifeCycleStopping(LifeCycle host) {
          runs.stop();
        }

        /** Jetty does not stop the handlers of a context that failed to start. */
        @Override
        public void lifeCycleFailure(LifeCycle host, Throwable cause) {
          runs.stop();
        }
      };

  public UldaHandler(Configuration configuration) {
    this.configuration = configuration;
    this.runs = new Runs(configuration);
    this.login =
        new HostLogin(this, configuration.path(), this::serve, this::disconnectAll, this::warn);
    this.healthRoutes = configuration.healthRoutes();
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) throws Exception {
    if (login.handle(request, response, callback)) {
      return true;
    }
    String path = Request.getPathInContext(request);
    if (healthRoutes && "/health".equals(path)) {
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

  private void serve(Exchange exchange, Screening screening) throws Exception {
    RunningServer server = runs.current();
    if (server == null) {
      exchange.refuseAsUnavailable();
    } else {
      server.endpoint.handle(exchange, screening);
    }
  }

  @Override
  protected void doStart() throws Exception {
    login.start();
    webSockets =
        new WebSocketComponents(
            null, null, getServer().getByteBufferPool(), null, null, getServer().getThreadPool());
    addManaged(webSockets);
    runs.start(webSockets);
    getServer().addEventListener(drainFirst);
    super.doStart();
  }

  @Override
  protected void doStop() throws Exception {
    RunningServer server = runs.current();
    if (server != null) {
      // A context that stops alone has ceased to pass requests on before it tells anyone.
      server.endpoint.cutOff();
    }
    runs.stop();
    login.stop();
    getServer().removeEventListener(drainFirst);
    super.doStop();
    removeBean(webSockets);
  }

  /** Ends the current run, or the one that the host is about to start. */
  public void close(boolean now) {
    Server host = getServer();
    runs.close(now, isStarting() || (host != null && host.isStarting()));
  }

  /** Whether {@link #close} has been called since the last start began. */
  public boolean isClosed() {
    return runs.isClosed();
  }

  public void requireNotClosed() {
    if (isClosed()) {
      throw new IllegalStateException("this server was closed before it could listen");
    }
  }

  public CompletableFuture<Boolean> readiness() {
    RunningServer server = runs.current();
    return server == null ? CompletableFuture.completedFuture(false) : server.readiness();
  }

  public Map<Limit, Usage> usage() {
    RunningServer server = runs.current();
    return server == null ? new Budgets(configuration.settings()).usage() : server.router.usage();
  }

  public Administration administration() {
    return new ServerAdministration(
        () -> {
          RunningServer server = runs.current();
          return server == null ? null : server.router;
        });
  }

  public int disconnect(Predicate<? super Principal> principal) {
    RunningServer server = runs.current();
    return server == null ? 0 : server.endpoint.disconnect(whose(principal));
  }

  public void checkLogins(Predicate<? super Principal> principal) {
    RunningServer server = runs.current();
    if (server != null) {
      server.router.sessions().stream()
          .filter(whose(principal))
          .forEach(session -> session.login().checkAgain());
    }
  }

  private static Predicate<Session> whose(Predicate<? super Principal> matches) {
    return session -> {
      Principal principal = session.principal();
      return principal != null && matches.test(principal);
    };
  }

  private void disconnectAll() {
    RunningServer server = runs.current();
    if (server != null) {
      server.endpoint.disconnect(session -> true);
    }
  }

  void warn(String line) {
    RunningServer server = runs.current();
    if (server != null) {
      server.log.warn(line);
    }
  }

  /**
   * Returns the claims of the run that has just started, and throws if it has been closed since.
   */
  HeaderClaims headerClaims() {
    RunningServer server = runs.current();
    requireNotClosed();
    return requireNonNull(server).headers;
  }

  void addHealthRoutes() {
    healthRoutes = true;
  }

  Settings settings() {
    return configuration.settings();
  }
}
