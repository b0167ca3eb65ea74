package io.github.ulda4j.examples.standalone;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The variables that someone set. Kubernetes and Docker's links add others for each service, which
 * look like ours if its name is {@code ulda} or begins with that; those are left out.
 */
final class Environment {
  private static final Pattern INJECTED_NAME =
      Pattern.compile(".*_(SERVICE_(HOST|PORT(_.+)?)|PORT_\\d+_(TCP|UDP|SCTP)(_.+)?|ENV_.+)");
  private static final Pattern INJECTED_ASSIGNMENT =
      Pattern.compile(".*_PORT=(tcp|udp|sctp)://.*|.*_NAME=/[^/]+/[^/]+");

  private final Map<String, String> variables = new TreeMap<>();

  Environment(Map<String, String> all) {
    all.forEach(
        (name, value) -> {
          if (!INJECTED_NAME.matcher(name).matches()
              && !INJECTED_ASSIGNMENT.matcher(name + "=" + value).matches()) {
            // A file's byte order mark can end up in the name of its first variable.
            variables.put(name.replace("\uFEFF", "").strip(), value);
          }
        });
  }

  /** Returns the names in alphabetical order. */
  Set<String> names() {
    return variables.keySet();
  }

  /** Returns a value as it was given, or an empty text. */
  String get(String name) {
    return variables.getOrDefault(name, "");
  }
}
