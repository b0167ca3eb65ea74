package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.internal.session.LoginSource;
import java.security.Principal;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the host's login knows of a client. */
public record Visitor(@Nullable Principal user, @Nullable HttpSession session) {
  static final Visitor ANONYMOUS = new Visitor(null, null);

  /**
   * The HTTP session that a handshake came with.
   *
   * @param attributes a copy of its attributes
   * @param follow gives the means to check it later, once the connection's principal is known
   */
  public record HttpSession(
      Map<String, Object> attributes, Function<@Nullable Principal, LoginSource> follow) {}

  public Map<String, Object> sessionAttributes() {
    return session == null ? Map.of() : session.attributes();
  }
}
