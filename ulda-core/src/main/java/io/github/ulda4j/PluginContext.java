package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * Prepares a thread for the plugins that run on behalf of a connection, as by setting a security
 * context or a logger's MDC.
 *
 * <pre>{@code
 * builder.pluginContext((connectionId, principal) -> MDC.putCloseable("connection", connectionId));
 * }</pre>
 *
 * <p>It surrounds the calls to the {@link AccessPolicy}, the verifiers, the {@link LifetimePolicy},
 * the function of quotas and the {@link AuditListener}. If it throws, that counts as a failure of
 * the plugin.
 */
@FunctionalInterface
public interface PluginContext {
  /** Prepares this thread, and returns what restores it once the plugin has returned or thrown. */
  AutoCloseable enter(String connectionId, @Nullable Principal principal) throws Exception;

  /** Returns a context that enters this one and then {@code next}, and leaves them in reverse. */
  @SuppressWarnings("try") // The resources are there only to be closed.
  default PluginContext and(PluginContext next) {
    requireNonNull(next, "next");
    return (connectionId, principal) -> {
      AutoCloseable outer = enter(connectionId, principal);
      try {
        AutoCloseable inner = next.enter(connectionId, principal);
        return () -> {
          try (outer) {
            inner.close();
          }
        };
      } catch (Throwable failure) {
        try (outer) {
          throw failure;
        }
      }
    };
  }
}
