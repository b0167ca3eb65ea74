package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.Handshake;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.security.core.session.SessionInformation;
import org.springframework.security.core.session.SessionRegistry;
import org.springframework.security.web.session.ConcurrentSessionFilter;

/**
 * The last filter of each security chain. It gives a handshake the policy that finishes its login
 * when the client's CONNECT comes, and that ties the connection to what can end that login.
 */
record HandshakeFilter(
    @Nullable BearerLogin bearer, @Nullable SessionRegistry sessions, LoginSources sources)
    implements Filter {
  /** This name sorts first, so that the policies of the host's filters see the user. */
  private static final String POLICY_ATTRIBUTE = "!io.github.ulda4j.spring.login";

  static void addTo(List<Filter> chain, ApplicationContext beans) {
    chain.add(
        new HandshakeFilter(
            SecurityFilters.HAS_RESOURCE_SERVER ? BearerLogin.installIn(chain, beans) : null,
            SecurityFilters.find(chain, ConcurrentSessionFilter.class)
                .map(filter -> (SessionRegistry) SecurityFilters.field(filter, "sessionRegistry"))
                .orElse(null),
            beans.getBean(LoginSources.class)));
  }

  static boolean isHandshake(ServletRequest request) {
    return request.getAttribute(Handshake.REQUEST_ATTRIBUTE) != null
        && request.getDispatcherType() == DispatcherType.REQUEST;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (isHandshake(request) && request instanceof HttpServletRequest http) {
      ConnectionPolicy policy = bearer == null ? handshake -> Admission.accept() : bearer.of(http);
      HttpSession session = http.getSession(false);
      if (sessions != null && session != null) {
        policy = policy.and(whileNotExpired(sessions, session.getId()));
      }
      ConnectionPolicy naming =
          handshake -> sources.admit(handshake, bearer == null ? null : bearer.tokenOf(handshake));
      request.setAttribute(POLICY_ATTRIBUTE, policy.and(naming));
    }
    chain.doFilter(request, response);
  }

  /**
   * A second login or an administrator can expire a session, which stays valid until it is used.
   */
  private static ConnectionPolicy whileNotExpired(SessionRegistry sessions, String id) {
    return handshake ->
        new Admission.Accepted(
            null,
            null,
            () -> {
              SessionInformation session = sessions.getSessionInformation(id);
              return session == null || !session.isExpired();
            });
  }
}
