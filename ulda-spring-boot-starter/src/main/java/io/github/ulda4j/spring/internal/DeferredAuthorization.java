package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.Handshake;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.access.AuthorizationManagerWebInvocationPrivilegeEvaluator;
import org.springframework.security.web.access.AuthorizationManagerWebInvocationPrivilegeEvaluator.HttpServletRequestTransformer;
import org.springframework.security.web.access.PathPatternRequestTransformer;
import org.springframework.security.web.access.intercept.AuthorizationFilter;

/**
 * Stands in for a chain's {@link AuthorizationFilter}. It lets a handshake that has no user yet
 * through, because its token comes only with the CONNECT. {@link BearerLogin} applies the same
 * rules then. Every other request goes to the original filter.
 */
final class DeferredAuthorization extends AuthorizationFilter {
  private final AuthorizationFilter original;
  private final ApplicationContext beans;

  private DeferredAuthorization(AuthorizationFilter original, ApplicationContext beans) {
    super(original.getAuthorizationManager());
    this.original = original;
    this.beans = beans;
  }

  /** Returns null if the chain has no rules. */
  static @Nullable DeferredAuthorization installIn(List<Filter> chain, ApplicationContext beans) {
    AuthorizationFilter original =
        SecurityFilters.find(chain, AuthorizationFilter.class).orElse(null);
    if (original == null) {
      return null;
    }
    DeferredAuthorization deferred = new DeferredAuthorization(original, beans);
    chain.set(chain.indexOf(original), deferred);
    return deferred;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (HandshakeFilter.isHandshake(request)
        && ((HttpServletRequest) request).getUserPrincipal() == null) {
      chain.doFilter(request, response);
    } else {
      original.doFilter(request, response, chain);
    }
  }

  /** Returns whether the rules let a user make this request. The result outlives the request. */
  BiPredicate<Handshake, @Nullable Authentication> rulesFor(HttpServletRequest request) {
    PastRequest.Origin origin = PastRequest.Origin.of(request);
    ServletContext context = request.getServletContext();
    String contextPath = request.getContextPath();
    String path = request.getRequestURI().substring(contextPath.length());
    HttpServletRequestTransformer forMatchers =
        beans
            .getBeanProvider(HttpServletRequestTransformer.class)
            .getIfUnique(PathPatternRequestTransformer::new);
    return (handshake, user) -> {
      var rules =
          new AuthorizationManagerWebInvocationPrivilegeEvaluator(getAuthorizationManager());
      rules.setServletContext(context);
      rules.setRequestTransformer(
          onlyAPath -> new PastRequest(forMatchers.transform(onlyAPath), origin, handshake));
      return rules.isAllowed(contextPath, path, "GET", user);
    };
  }
}
