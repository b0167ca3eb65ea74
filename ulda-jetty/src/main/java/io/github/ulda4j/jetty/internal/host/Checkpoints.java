package io.github.ulda4j.jetty.internal.host;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.URIUtil;
import org.eclipse.jetty.util.component.Container;
import org.eclipse.jetty.util.component.LifeCycle;

/**
 * Places a checkpoint wherever the host's login ends: around the servlets of a servlet context, and
 * elsewhere behind the last session or security handler. A handshake that gets to one has passed.
 * One that gets to none is never served, so a missing checkpoint lets nobody in.
 */
final class Checkpoints implements Container.Listener {
  private static final String FIX =
      "mount it with context.insertHandler(ulda.handler()) in an ee10 or ee11"
          + " ServletContextHandler, or in a ContextHandler of its own if it needs no login";

  private final Mount mount;

  @GuardedBy("this")
  private final List<Container> watched = new ArrayList<>();

  Checkpoints(Mount mount) {
    this.mount = mount;
  }

  /** Covers the handlers that are there now, and those that are deployed until {@link #stop}. */
  void start() {
    if (HandlerKind.of(mount.root()).isServletContext()) {
      if (mount.following().stream().noneMatch(mount::isGuardedBy)) {
        throw new IllegalStateException(
            "the ulda handler is not in front of its context's servlets, so it would skip their"
                + " filters: "
                + FIX);
      }
      cover(mount.root());
    } else {
      mount.following().forEach(this::cover);
      mount.lineage().forEach(this::watch);
    }
  }

  synchronized void stop() {
    watched.forEach(collection -> collection.removeEventListener(this));
    watched.clear();
  }

  @Override
  public void beanAdded(Container parent, Object child) {
    if (child instanceof Handler handler
        && (!mount.lineage().contains(parent) || mount.following().contains(handler))) {
      cover(handler);
    }
  }

  @Override
  public void beanRemoved(Container parent, Object child) {}

  private void cover(Handler handler) {
    if (!mount.isReachedThrough(handler)) {
      return;
    }
    HandlerKind kind = HandlerKind.of(handler);
    if (kind.isServletContext()) {
      coverServlets((ContextHandler) handler, kind);
    } else if (kind.isSessionsOrSecurity() && !mount.isGuardedInside(handler)) {
      Handler.Singleton last = (Handler.Singleton) handler;
      if (!(last.getHandler() instanceof Checkpoint)) {
        last.insertHandler(new Checkpoint());
      }
    } else {
      Mount.children(handler).forEach(this::cover);
      watch(handler);
    }
  }

  private void coverServlets(ContextHandler context, HandlerKind kind) {
    Consumer<String> ensureServlet =
        switch (kind) {
          case EE10_CONTEXT -> Ee10Checkpoint.install(context)::ensureServlet;
          case EE11_CONTEXT -> Ee11Checkpoint.install(context)::ensureServlet;
          default ->
              throw new IllegalStateException(
                  "the ulda handler cannot apply the login of the servlet context "
                      + context.getContextPath()
                      + ", which is neither ee10 nor ee11: "
                      + FIX);
        };
    String directory = URIUtil.addPaths(context.getContextPath(), "/");
    String path = mount.path().substring(directory.length() - 1);
    context.addEventListener(
        new LifeCycle.Listener() {
          /** Jetty runs no filter on a path that has no servlet. */
          @Override
          public void lifeCycleStarted(LifeCycle started) {
            ensureServlet.accept(path);
          }
        });
  }

  private synchronized void watch(Handler handler) {
    if (handler instanceof Handler.Collection
        && handler instanceof Container collection
        && collection.addEventListener(this)) {
      watched.add(collection);
    }
  }

  private static final class Checkpoint extends Handler.Wrapper {
    @Override
    public boolean handle(Request request, Response response, Callback callback) throws Exception {
      return PendingHandshake.pass(request, callback) || super.handle(request, response, callback);
    }
  }
}
