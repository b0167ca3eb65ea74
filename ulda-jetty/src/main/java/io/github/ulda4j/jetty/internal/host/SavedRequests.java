package io.github.ulda4j.jetty.internal.host;

import java.util.List;
import org.eclipse.jetty.security.authentication.FormAuthenticator;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Session;

/**
 * Keeps a refused handshake from being the page that its user is sent to after logging in. Jetty's
 * form login saves any refused request for that, and so may a request cache in Spring Security.
 */
final class SavedRequests {
  private static final List<String> ATTRIBUTES =
      List.of(FormAuthenticator.__J_URI, "SPRING_SECURITY_SAVED_REQUEST");

  private SavedRequests() {}

  /** Takes the request out of its session, if it was saved there. */
  static void forget(Request request) {
    Session session = request.getSession(false);
    if (session != null && session.isValid()) {
      String pathAndQuery = request.getHttpURI().getPath() + "?";
      for (String name : ATTRIBUTES) {
        if (String.valueOf(session.getAttribute(name)).contains(pathAndQuery)) {
          session.removeAttribute(name);
        }
      }
    }
  }
}
