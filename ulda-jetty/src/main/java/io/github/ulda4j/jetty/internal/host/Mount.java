package io.github.ulda4j.jetty.internal.host;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.util.URIUtil;
import org.eclipse.jetty.util.component.Container;

/**
 * Where the host has put the server's handler.
 *
 * @param lineage the handlers from its context, or else from the Jetty server, down to itself
 * @param path its Socket.IO path, with the context path and a trailing slash
 */
record Mount(List<Handler> lineage, String path) {
  /** Locates a handler while it starts, which Jetty does in the scope of its context. */
  static Mount of(Handler handler, String pathInContext) {
    ContextHandler context = ContextHandler.getCurrentContextHandler();
    List<Handler> inContext = context == null ? List.of() : descend(context, handler);
    if (context != null && !inContext.isEmpty()) {
      return new Mount(inContext, URIUtil.addPaths(context.getContextPath(), pathInContext));
    }
    List<Handler> inServer = descend(handler.getServer(), handler);
    return new Mount(inServer.isEmpty() ? List.of(handler) : inServer, pathInContext);
  }

  static List<Handler> children(Handler handler) {
    return handler instanceof Handler.Container parent ? parent.getHandlers() : List.of();
  }

  Handler root() {
    return lineage.get(0);
  }

  Handler handler() {
    return lineage.get(lineage.size() - 1);
  }

  /**
   * Returns the children of its lineage that a request meets no later than the server's handler.
   */
  List<Handler> leading() {
    List<Handler> leading = new ArrayList<>();
    lineage.forEach(ancestor -> leading.addAll(children(ancestor)));
    leading.removeAll(following());
    return leading;
  }

  /** Returns the handlers that a request would go to if the server's handler passed it on. */
  List<Handler> following() {
    List<Handler> following = new ArrayList<>(children(handler()));
    for (int i = lineage.size() - 2; i >= 0; i--) {
      if (lineage.get(i) instanceof Handler.Collection collection) {
        List<Handler> siblings = collection.getHandlers();
        following.addAll(
            siblings.subList(siblings.indexOf(lineage.get(i + 1)) + 1, siblings.size()));
      }
    }
    return following;
  }

  /** Returns the deepest guards of the path. More than one are rivals, such as virtual hosts. */
  List<Guard> deepestGuards() {
    List<Guard> guards = guardsIn(isInServletContext() ? List.of(root()) : following(), 0);
    int deepest = guards.stream().mapToInt(Guard::depth).max().orElse(0);
    return guards.stream().filter(guard -> guard.depth() == deepest).toList();
  }

  /** Returns the following handlers of a type, at any depth, that a handshake may reach. */
  <T extends Handler> Stream<T> reachable(Class<T> type) {
    return following().stream()
        .flatMap(this::reachableFrom)
        .filter(type::isInstance)
        .map(type::cast);
  }

  private Stream<Handler> reachableFrom(Handler handler) {
    return isReachedThrough(handler)
        ? Stream.concat(Stream.of(handler), children(handler).stream().flatMap(this::reachableFrom))
        : Stream.empty();
  }

  boolean isInServletContext() {
    return HandlerKind.of(root()).isServletContext();
  }

  /** Whether the handler or one inside it may apply a login to the path. */
  boolean isGuardedBy(Handler handler) {
    return !guardsIn(handler).isEmpty();
  }

  /** Returns the guards of the path among the handler and those inside it. */
  List<Guard> guardsIn(Handler handler) {
    return guardsIn(List.of(handler), 0);
  }

  private List<Guard> guardsIn(List<Handler> handlers, int outerDepth) {
    List<Guard> guards = new ArrayList<>();
    for (Handler handler : handlers) {
      if (!isReachedThrough(handler)) {
        continue;
      }
      int depth =
          handler instanceof ContextHandler context ? directoryOf(context).length() : outerDepth;
      HandlerKind kind = HandlerKind.of(handler);
      List<Guard> inner = kind.isServletContext() ? List.of() : guardsIn(children(handler), depth);
      guards.addAll(
          inner.isEmpty() && kind != HandlerKind.OTHER
              ? List.of(new Guard(handler, depth))
              : inner);
    }
    return guards;
  }

  /** Returns false for a context that serves other paths. */
  boolean isReachedThrough(Handler handler) {
    return !(handler instanceof ContextHandler context) || path.startsWith(directoryOf(context));
  }

  /** Returns the context's path with a trailing slash. */
  static String directoryOf(ContextHandler context) {
    return URIUtil.addPaths(context.getContextPath(), "/");
  }

  /** Puts {@code front} before the session and security handlers that precede the mount, if any. */
  void insertBeforeLogin(Handler.Wrapper front) {
    Handler.Singleton parent = null;
    for (Handler handler : lineage) {
      if (parent != null && HandlerKind.of(handler).isSessionsOrSecurity()) {
        // The child is starting now, and a parent stops a child that it manages when it loses it.
        Handler child = parent.getHandler();
        ((Container) parent).unmanage(child);
        parent.insertHandler(front);
        front.manage(child);
        return;
      }
      parent = handler instanceof Handler.Singleton singleton ? singleton : parent;
    }
  }

  private static List<Handler> descend(Handler from, Handler to) {
    if (from.equals(to)) {
      return new ArrayList<>(List.of(to));
    }
    for (Handler child : children(from)) {
      List<Handler> rest = descend(child, to);
      if (!rest.isEmpty()) {
        rest.add(0, from);
        return rest;
      }
    }
    return List.of();
  }
}
