package io.github.ulda4j.jetty.internal.host;

import static java.util.Objects.requireNonNullElse;

import io.github.ulda4j.jetty.internal.transport.Exchange;
import io.github.ulda4j.jetty.internal.transport.Visitor;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * A handshake on its way through the host's handlers and filters.
 *
 * <p>If they refuse it, their answer goes to the client. If it gets to a checkpoint, the visitor is
 * noted there and the empty response is held back. The handshake is served once they have all
 * returned, so filters need not be asynchronous, and their wrappers never see our output.
 */
public final class PendingHandshake {
  /** The request attribute that holds it. */
  public static final String MARK = "io.github.ulda4j.jetty.Handshake";

  private static final Set<HttpHeader> BODY_HEADERS =
      EnumSet.of(
          HttpHeader.CONTENT_LENGTH,
          HttpHeader.CONTENT_TYPE,
          HttpHeader.CONTENT_ENCODING,
          HttpHeader.ETAG);

  private final Exchange original;
  private final Consumer<Visitor> onPassed;
  private final HandshakeRequest request;
  private volatile @Nullable Handler decider;
  private volatile @Nullable Visitor visitor;

  /** The request as a context behind the mount has wrapped it. Only that one has the session. */
  private volatile @Nullable Request inContext;

  PendingHandshake(Exchange original, boolean withLogin, Consumer<Visitor> onPassed) {
    this.original = original;
    this.onPassed = onPassed;
    request = new HandshakeRequest(original.request(), withLogin);
    request.setAttribute(MARK, this);
  }

  static @Nullable PendingHandshake of(Request request) {
    return request.getAttribute(MARK) instanceof PendingHandshake pending ? pending : null;
  }

  /** Returns whether this is a handshake, which has then passed. For a plain handler. */
  static boolean pass(Handler guard, Request request, Callback callback) {
    PendingHandshake pending = of(request);
    if (pending == null || !pending.mayPassAt(guard, request.getHttpURI().getPath())) {
      return false;
    }
    pending.visitor = Visitors.of(request);
    callback.succeeded();
    return true;
  }

  /** Returns whether this is a handshake, which has then passed. For a servlet. */
  static boolean pass(Handler context, ServletRequest request) {
    if (request.getAttribute(MARK) instanceof PendingHandshake pending
        && request instanceof HttpServletRequest http
        && pending.mayPassAt(context, target(http))
        && !missedFilter(unwrapped(http))) {
      pending.visitor = Visitors.of(http, unwrapped(http));
      return true;
    }
    return false;
  }

  /** Notes that a request has entered a servlet context, in case it is a handshake. */
  static void entered(Request request) {
    PendingHandshake pending = of(request);
    if (pending != null) {
      pending.inContext = request;
    }
  }

  /** Returns what the host's handlers are to be given. */
  Exchange forHost() {
    return new Exchange(
        request, new HeldResponse(), Callback.from(this::finish, original.callback()::failed));
  }

  /** Says where it may pass. Until this call, a checkpoint on the way belongs to another server. */
  void headFor(Handler decider) {
    this.decider = decider;
  }

  /** A login that refuses a request may send it on to its own page, which is no pass. */
  private boolean mayPassAt(Handler guard, @Nullable String path) {
    return guard.equals(decider) && request.getHttpURI().getPath().equals(path);
  }

  /** Returns the path that Jetty is dispatching to, or null for a forward, include or error. */
  private static @Nullable String target(HttpServletRequest request) {
    return switch (request.getDispatcherType()) {
      case REQUEST -> unwrapped(request).getRequestURI();
      case ASYNC -> request.getRequestURI();
      default -> null;
    };
  }

  /**
   * A context chooses the filters before a handler inside it can add the trailing slash, so it
   * leaves out one that is mapped to exactly the path with that slash.
   */
  private static boolean missedFilter(HttpServletRequest request) {
    String chosenBy = request.getServletPath() + Objects.toString(request.getPathInfo(), "");
    return !chosenBy.endsWith("/")
        && request.getServletContext().getFilterRegistrations().values().stream()
            .anyMatch(filter -> filter.getUrlPatternMappings().contains(chosenBy + "/"));
  }

  private static HttpServletRequest unwrapped(ServletRequest request) {
    return request instanceof ServletRequestWrapper wrapper
        ? unwrapped(wrapper.getRequest())
        : (HttpServletRequest) request;
  }

  /** Returns null unless it has passed. A filter can still refuse it on the way back. */
  private @Nullable Visitor passed() {
    return original.response().getStatus() < HttpStatus.MULTIPLE_CHOICES_300 ? visitor : null;
  }

  private void finish() {
    Visitor passed = passed();
    if (passed == null) {
      original.callback().succeeded();
      return;
    }
    try {
      BODY_HEADERS.forEach(original.response().getHeaders()::remove);
      onPassed.accept(passed);
    } catch (Throwable failure) {
      original.callback().failed(failure);
    }
  }

  private final class HeldResponse extends Response.Wrapper {
    HeldResponse() {
      super(request, original.response());
    }

    @Override
    public void write(boolean last, ByteBuffer content, Callback callback) {
      if (passed() == null) {
        SavedRequests.forget(requireNonNullElse(inContext, request));
        super.write(last, content, callback);
      } else {
        if (content != null) {
          content.position(content.limit());
        }
        callback.succeeded();
      }
    }
  }
}
