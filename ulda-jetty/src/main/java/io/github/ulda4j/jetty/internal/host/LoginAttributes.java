package io.github.ulda4j.jetty.internal.host;

import static java.util.Objects.requireNonNull;

import java.security.Principal;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The attributes in which an HTTP session holds its login, since a logout may remove those and keep
 * the session.
 *
 * <p>Jetty's and Spring Security's attributes are known, and so is one whose value is a principal
 * or the user's name. These must keep their values. A login of the host's own could be in any
 * attribute, so without one of the first two, no attribute that the handshake saw may be removed.
 */
final class LoginAttributes {
  private static final Set<String> KNOWN =
      Set.of("org.eclipse.jetty.security.UserIdentity", "SPRING_SECURITY_CONTEXT");

  /** Stands for the value of an attribute that only has to be there. */
  private static final Object ANY = new Object();

  private final Map<String, Object> expected = new HashMap<>();

  /** The attributes whose copies have been seen to equal them. */
  private final Set<String> withEquals = new HashSet<>(0);

  LoginAttributes(Map<String, Object> atHandshake, @Nullable Principal user) {
    boolean isKnown = !Collections.disjoint(KNOWN, atHandshake.keySet());
    String userName = user == null ? null : user.getName();
    atHandshake.forEach(
        (name, value) -> {
          if (KNOWN.contains(name) || value instanceof Principal || value.equals(userName)) {
            expected.put(name, value);
          } else if (!isKnown) {
            expected.put(name, ANY);
          }
        });
  }

  Set<String> names() {
    return expected.keySet();
  }

  /**
   * Returns whether the session still holds the login.
   *
   * @param isCopy whether the values may have been through a store since the handshake
   */
  boolean areIn(Function<String, @Nullable Object> session, boolean isCopy) {
    for (String name : names()) {
      Object value = session.apply(name);
      if (value == null || !isUnchanged(name, value, isCopy)) {
        return false;
      }
    }
    return true;
  }

  @SuppressWarnings("ReferenceEquality") // Only a copy shows whether a class has an equals method.
  private boolean isUnchanged(String name, Object value, boolean isCopy) {
    Object before = requireNonNull(expected.get(name));
    if (before == ANY || before == value) {
      return true;
    }
    if (before instanceof Principal user) {
      return value instanceof Principal now && Objects.equals(user.getName(), now.getName());
    }
    if (before.equals(value)) {
      withEquals.add(name);
      return true;
    }
    // A copy of an object that has no equals method always differs from it.
    return isCopy && !(before instanceof String) && !withEquals.contains(name);
  }
}
