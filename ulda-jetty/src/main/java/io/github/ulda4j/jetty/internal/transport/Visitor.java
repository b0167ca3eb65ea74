package io.github.ulda4j.jetty.internal.transport;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.security.Principal;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.eclipse.jetty.security.AuthenticationState;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Session;
import org.jspecify.annotations.Nullable;

/**
 * What the host's login knows of a client.
 *
 * @param session a copy of its session's attributes
 */
public record Visitor(@Nullable Principal user, Map<String, Object> session) {
  static final Visitor ANONYMOUS = new Visitor(null, Map.of());

  /** Where no constraint demands a login, Jetty checks one only now, so this may block. */
  public static Visitor of(Request request) {
    Principal user = AuthenticationState.getUserPrincipal(request);
    Session session = request.getSession(false);
    return new Visitor(
        user,
        session == null ? Map.of() : copy(session.getAttributeNameSet(), session::getAttribute));
  }

  /** Asks the request as filters have wrapped it. Some of them give only the user's name. */
  public static Visitor of(HttpServletRequest request) {
    Principal user = request.getUserPrincipal();
    String name = user == null ? request.getRemoteUser() : null;
    HttpSession session = request.getSession(false);
    return new Visitor(
        name == null ? user : new RemoteUser(name),
        session == null
            ? Map.of()
            : copy(Collections.list(session.getAttributeNames()), session::getAttribute));
  }

  private static Map<String, Object> copy(Collection<String> names, Function<String, Object> read) {
    Map<String, Object> attributes = new HashMap<>();
    names.forEach(name -> attributes.put(name, read.apply(name)));
    return Collections.unmodifiableMap(attributes);
  }

  private record RemoteUser(String name) implements Principal {
    @Override
    public String getName() {
      return name;
    }
  }
}
