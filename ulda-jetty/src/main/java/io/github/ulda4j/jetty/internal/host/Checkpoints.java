package io.github.ulda4j.jetty.internal.host;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.eclipse.jetty.server.Context;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.server.handler.ContextHandlerCollection;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.Container;
import org.eclipse.jetty.util.component.LifeCycle;
import org.jspecify.annotations.Nullable;

/**
 * Places a checkpoint in each {@link Guard}: around the servlets of a servlet context, and
 * elsewhere behind the session or security handler. A handshake has passed when it gets to the
 * checkpoint of the one guard that decides. Otherwise it is never served, so a missing checkpoint
 * lets nobody in.
 */
final class Checkpoints implements Container.Listener, LifeCycle.Listener {
  private static final int NEVER_GUARDED = -1;
  private static final String FIX =
      "mount it with context.insertHandler(ulda.handler()) in an ee10 or ee11"
          + " ServletContextHandler, or in a ContextHandler of its own if it needs no login";

  private static final ContextHandler.ContextScopeListener NOTE_HANDSHAKES =
      new ContextHandler.ContextScopeListener() {
        @Override
        public void enterScope(Context context, @Nullable Request request) {
          if (request != null) {
            PendingHandshake.entered(request);
          }
        }
      };

  private final Mount mount;
  private final Runnable disconnectAll;

  /** A host that starts with an empty collection of contexts means to deploy them later. */
  private final boolean expectsContext;

  /** The references are weak, so that an undeployed context can be collected. */
  @GuardedBy("this")
  private final Set<Container> watched = Collections.newSetFromMap(new WeakHashMap<>());

  /** It never falls, so the path stays closed while its context is away, as during a redeploy. */
  private final AtomicInteger deepestEver = new AtomicInteger(NEVER_GUARDED);

  Checkpoints(Mount mount, Runnable disconnectAll) {
    this.mount = mount;
    this.disconnectAll = disconnectAll;
    expectsContext =
        mount
            .reachable(ContextHandlerCollection.class)
            .anyMatch(contexts -> contexts.getHandlers().isEmpty());
  }

  /** Covers the handlers that are there now, and those that are deployed until {@link #stop}. */
  void start() {
    if (mount.deepestGuards().size() > 1) {
      throw new IllegalStateException(
          "several contexts, or session or security handlers, cover the ulda handler's path side by"
              + " side, so a client could choose its login: "
              + FIX);
    }
    if (mount.isInServletContext()) {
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

  /**
   * Returns the handler at which a handshake passes, which is the mounted one if no login follows
   * it. It is null while the path's guard is away, may be on its way, or has a rival.
   */
  @Nullable Handler decider() {
    if (awaitsContext()) {
      return null;
    }
    List<Guard> guards = mount.deepestGuards();
    if (guards.isEmpty()) {
      return deepestEver.get() == NEVER_GUARDED ? mount.handler() : null;
    }
    Guard guard = guards.get(0);
    note(guard);
    return deepestEver.get() == guard.depth() && guards.size() == 1 ? guard.handler() : null;
  }

  /** Until a context has started, it can still be given a login. */
  private boolean awaitsContext() {
    return mount
        .reachable(ContextHandler.class)
        .max(Comparator.comparing(context -> Mount.directoryOf(context).length()))
        .map(deepest -> !deepest.isStarted())
        .orElse(expectsContext);
  }

  /** Nobody who connected before a deeper guard came has passed its login. */
  private void note(Guard guard) {
    if (deepestEver.getAndAccumulate(guard.depth(), Math::max) < guard.depth()) {
      disconnectAll.run();
    }
  }

  synchronized void stop() {
    watched.forEach(container -> container.removeEventListener(this));
    watched.clear();
  }

  /**
   * Jetty reports a collection's present handlers when it is first watched, and a new one just
   * before it joins them. So only one that is there already can be known to precede the mount.
   */
  @Override
  public void beanAdded(Container parent, Object child) {
    if (child instanceof Handler handler && !mount.leading().contains(handler)) {
      cover(handler);
    }
  }

  @Override
  public void beanRemoved(Container parent, Object child) {}

  @Override
  public void lifeCycleStarting(LifeCycle starting) {
    if (starting instanceof ContextHandler context && !mount.lineage().contains(context)) {
      cover(context);
    }
  }

  private void cover(Handler handler) {
    mount.guardsIn(handler).forEach(this::place);
    watchWithin(handler);
  }

  private void place(Guard guard) {
    note(guard);
    HandlerKind kind = HandlerKind.of(guard.handler());
    if (kind.isServletContext()) {
      coverServlets((ContextHandler) guard.handler(), kind);
    } else if (kind.isSessionsOrSecurity()) {
      Handler.Singleton last = (Handler.Singleton) guard.handler();
      if (!(last.getHandler() instanceof Checkpoint)) {
        last.insertHandler(new Checkpoint(last));
      }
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
    String path = mount.path().substring(Mount.directoryOf(context).length() - 1);
    context.addEventListener(
        new LifeCycle.Listener() {
          /** Jetty runs no filter on a path that has no servlet. */
          @Override
          public void lifeCycleStarted(LifeCycle started) {
            ensureServlet.accept(path);
          }
        });
    context.addEventListener(NOTE_HANDSHAKES);
  }

  private void watchWithin(Handler handler) {
    if (mount.isReachedThrough(handler) && !HandlerKind.of(handler).isServletContext()) {
      Mount.children(handler).forEach(this::watchWithin);
      watch(handler);
    }
  }

  private synchronized void watch(Handler handler) {
    if (mayGainHandlers(handler)
        && handler instanceof Container container
        && container.addEventListener(this)) {
      watched.add(container);
    }
  }

  private static boolean mayGainHandlers(Handler handler) {
    return handler instanceof Handler.Collection
        || handler instanceof ContextHandler
        || (handler instanceof Handler.Wrapper wrapper && wrapper.isDynamic());
  }

  private static final class Checkpoint extends Handler.Wrapper {
    private final Handler guard;

    Checkpoint(Handler guard) {
      this.guard = guard;
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) throws Exception {
      return PendingHandshake.pass(guard, request, callback)
          || super.handle(request, response, callback);
    }
  }
}
