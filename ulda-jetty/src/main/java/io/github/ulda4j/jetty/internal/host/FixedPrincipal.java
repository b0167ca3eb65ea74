package io.github.ulda4j.jetty.internal.host;

import java.security.Principal;
import java.util.List;

/**
 * Stands for a principal such as {@code () -> getHeader("X-User")}, which may ask its request for
 * its name. A connection outlives that request, and Jetty then answers from the next one on the
 * same socket, which behind a proxy is another user's.
 */
record FixedPrincipal(String name) implements Principal {
  /** Keeps a principal that the host could cast to a type of its own. */
  static Principal of(Principal user) {
    Class<?> type = user.getClass();
    boolean onlyAName =
        (type.isSynthetic() || type.isAnonymousClass())
            && List.of(type.getInterfaces()).equals(List.of(Principal.class));
    return onlyAName ? new FixedPrincipal(user.getName()) : user;
  }

  @Override
  public String getName() {
    return name;
  }
}
