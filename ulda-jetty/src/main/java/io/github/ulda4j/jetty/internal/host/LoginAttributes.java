package io.github.ulda4j.jetty.internal.host;

import java.security.Principal;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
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
  private boolean compared;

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

  boolean areIn(Function<String, @Nullable Object> session) {
    for (Map.Entry<String, Object> attribute : expected.entrySet()) {
      Object value = session.apply(attribute.getKey());
      Object before = attribute.getValue();
      if (value == null) {
        return false;
      }
      if (before != ANY && !before.equals(value)) {
        if (compared || before instanceof String) {
          return false;
        }
        // A store has made a copy of an object that has no equals method.
        attribute.setValue(ANY);
      }
    }
    compared = true;
    return true;
  }
}
