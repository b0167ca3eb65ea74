package io.github.ulda4j.jetty.internal.host;

import jakarta.servlet.http.HttpSession;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A session that some other filter of the host's keeps. The servlet API tells whether it has been
 * invalidated, but has no way to renew it without a request.
 */
final class OtherSessionLogin extends SessionLogin {
  private final HttpSession session;

  OtherSessionLogin(HttpSession session, LoginAttributes attributes) {
    super(attributes, 0);
    this.session = session;
  }

  @Override
  @Nullable Kept find(boolean touch) {
    Map<String, @Nullable Object> values = new HashMap<>();
    try {
      session.getCreationTime();
      attributes.names().forEach(name -> values.put(name, session.getAttribute(name)));
    } catch (IllegalStateException invalidated) {
      return null;
    }
    return new Kept(values::get, true, null);
  }
}
