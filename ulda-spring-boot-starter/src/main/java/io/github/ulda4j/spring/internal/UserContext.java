package io.github.ulda4j.spring.internal;

import io.github.ulda4j.PluginContext;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.security.web.authentication.preauth.PreAuthenticatedAuthenticationToken;

/**
 * Runs plugins with the connection's user in Spring Security's context, as a controller would be.
 */
record UserContext(SecurityContextHolderStrategy holder) implements PluginContext {
  @Override
  public AutoCloseable enter(String connectionId, @Nullable Principal principal) {
    SecurityContext before = holder.getContext();
    SecurityContext user = holder.createEmptyContext();
    if (principal != null) {
      user.setAuthentication(authenticationOf(principal));
    }
    holder.setContext(user);
    // A pluginExecutor of the host's may have run this on a thread that has a user of its own.
    return before.getAuthentication() == null
        ? holder::clearContext
        : () -> holder.setContext(before);
  }

  /** A principal that a {@code ConnectionPolicy} chose has logged in, but has no authorities. */
  private static Authentication authenticationOf(Principal principal) {
    return principal instanceof Authentication known
        ? known
        : new PreAuthenticatedAuthenticationToken(principal, null, List.of());
  }
}
