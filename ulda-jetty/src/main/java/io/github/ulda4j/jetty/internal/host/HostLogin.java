package io.github.ulda4j.jetty.internal.host;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.jetty.internal.transport.Exchange;
import io.github.ulda4j.jetty.internal.transport.Screening;
import java.util.function.Consumer;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Routes the requests on a server's path: handshakes through the host's login, and all others past
 * it. For a server that is mounted behind a session or security handler, it puts a second handler
 * in front of those, where the requests are then taken.
 */
public final class HostLogin {
  /** Serves a request on the path, and has it screened if it is a handshake. */
  @FunctionalInterface
  public interface Service {
    void serve(Exchange exchange, Screening screening) throws Exception;
  }

  private final Handler mounted;
  private final String path;
  private final String pathWithSlash;
  private final Service service;
  private final Runnable disconnectAll;
  private final Consumer<String> warn;
  private final Front front = new Front();
  private volatile @Nullable Mount mount;
  private volatile @Nullable Checkpoints checkpoints;

  public HostLogin(
      Handler mounted,
      String path,
      Service service,
      Runnable disconnectAll,
      Consumer<String> warn) {
    this.mounted = mounted;
    this.path = path;
    this.pathWithSlash = path + "/";
    this.service = service;
    this.disconnectAll = disconnectAll;
    this.warn = warn;
  }

  /**
   * Prepares the host, while the mounted handler starts and before those behind it do.
   *
   * @throws IllegalStateException if the host has a login that cannot be applied
   */
  public void start() {
    Mount found = Mount.of(mounted, pathWithSlash);
    if (!found.lineage().contains(front)) {
      found.insertBeforeLogin(front);
      found = Mount.of(mounted, pathWithSlash);
    }
    mount = found;
    Checkpoints placed = new Checkpoints(found, disconnectAll);
    checkpoints = placed;
    placed.start();
  }

  public void stop() {
    Checkpoints placed = checkpoints;
    if (placed != null) {
      placed.stop();
    }
  }

  /** Returns whether the mounted handler's request is on the path, and has been taken. */
  public boolean handle(Request request, Response response, Callback callback) throws Exception {
    if (!isOnPath(request)) {
      return false;
    }
    if (PendingHandshake.of(request) != null) {
      return passOn(request, response, callback);
    }
    service.serve(new Exchange(request, response, callback), screeningBy(this::passOn));
    return true;
  }

  private boolean isOnPath(Request request) {
    String asked = Request.getPathInContext(request);
    return pathWithSlash.equals(asked) || path.equals(asked);
  }

  /** Takes a handshake from the mount to the rest of the login, if there is any. */
  private boolean passOn(Request request, Response response, Callback callback) throws Exception {
    Handler decider = requireNonNull(checkpoints).decider();
    if (decider == null || !sendTo(decider, request, response, callback)) {
      warn.accept(
          "Refused a client: the context of the server's path is not deployed, is not running,"
              + " has a rival or serves other virtual hosts. If the server needs no context's"
              + " login, mount it in a ContextHandler of its own");
      new Exchange(request, response, callback).refuseAsUnavailable();
    }
    return true;
  }

  private boolean sendTo(Handler decider, Request request, Response response, Callback callback)
      throws Exception {
    requireNonNull(PendingHandshake.of(request)).headFor(decider);
    Mount here = requireNonNull(mount);
    for (Handler next : here.following()) {
      if (here.isGuardedBy(next) && next.handle(request, response, callback)) {
        return true;
      }
    }
    return PendingHandshake.pass(mounted, request, callback);
  }

  private static Screening screeningBy(Request.Handler host) {
    return (exchange, withLogin, onPassed) -> {
      Exchange shown = new PendingHandshake(exchange, withLogin, onPassed).forHost();
      if (!host.handle(shown.request(), shown.response(), shown.callback())) {
        exchange.refuseAsUnavailable();
      }
    };
  }

  private final class Front extends Handler.Wrapper {
    @Override
    public boolean handle(Request request, Response response, Callback callback) throws Exception {
      if (!isOnPath(request)) {
        return super.handle(request, response, callback);
      }
      service.serve(new Exchange(request, response, callback), screeningBy(super::handle));
      return true;
    }
  }
}
