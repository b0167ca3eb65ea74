package io.github.ulda4j.jetty.internal.host;

import io.github.ulda4j.jetty.internal.transport.Visitor;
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
import org.eclipse.jetty.session.ManagedSession;
import org.jspecify.annotations.Nullable;

/** Reads the user and the HTTP session from a handshake that has passed the host's login. */
final class Visitors {
  private Visitors() {}

  /** Where no constraint demands a login, Jetty checks one only now, so this may block. */
  static Visitor of(Request request) {
    Principal user = fixed(AuthenticationState.getUserPrincipal(request));
    Session session = request.getSession(false);
    if (session == null) {
      return new Visitor(user, null);
    }
    String id = session.getId();
    return visitor(
        user,
        copy(session.getAttributeNameSet(), session::getAttribute),
        login -> new JettySessionLogin((ManagedSession) session, id, login));
  }

  /**
   * Asks the request as filters have wrapped it. Some of them give only the user's name.
   *
   * @param unwrapped Jetty's own request
   */
  static Visitor of(HttpServletRequest request, HttpServletRequest unwrapped) {
    Principal known = fixed(request.getUserPrincipal());
    String name = known == null ? request.getRemoteUser() : null;
    Principal user = name == null ? known : new FixedPrincipal(name);
    HttpSession session = request.getSession(false);
    if (session == null) {
      return new Visitor(user, null);
    }
    return visitor(
        user,
        copy(Collections.list(session.getAttributeNames()), session::getAttribute),
        keeperOf(session, unwrapped));
  }

  private static Function<LoginAttributes, SessionLogin> keeperOf(
      HttpSession session, HttpServletRequest unwrapped) {
    String id = session.getId();
    Object repository = unwrapped.getAttribute(SpringSessionLogin.REPOSITORY_ATTRIBUTE);
    if (repository != null) {
      int maxInactive = session.getMaxInactiveInterval();
      return login -> SpringSessionLogin.of(repository, id, login, maxInactive);
    }
    if (unwrapped.getSession(false) instanceof Session.API own
        && own.getSession() instanceof ManagedSession managed
        && managed.getId().equals(id)) {
      return login -> new JettySessionLogin(managed, id, login);
    }
    return login -> new OtherSessionLogin(session, login);
  }

  private static Visitor visitor(
      @Nullable Principal user,
      Map<String, Object> attributes,
      Function<LoginAttributes, SessionLogin> keeper) {
    return new Visitor(
        user,
        new Visitor.HttpSession(
            attributes, principal -> keeper.apply(new LoginAttributes(attributes, principal))));
  }

  private static @Nullable Principal fixed(@Nullable Principal user) {
    return user == null ? null : FixedPrincipal.of(user);
  }

  private static Map<String, Object> copy(
      Collection<String> names, Function<String, @Nullable Object> read) {
    Map<String, Object> attributes = new HashMap<>();
    // Another request may remove an attribute meanwhile.
    names.forEach(name -> attributes.computeIfAbsent(name, read));
    return Collections.unmodifiableMap(attributes);
  }
}
