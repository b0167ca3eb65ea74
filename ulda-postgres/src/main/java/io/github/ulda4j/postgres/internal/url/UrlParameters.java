package io.github.ulda4j.postgres.internal.url;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.StorageException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbcurlresolver.PgServiceConfParser;

/**
 * A URL's parameters on their way to becoming the driver's properties. The driver passes over a
 * name that it does not know, and over some wrong values, so both are refused here. A refusal names
 * the parameter and never quotes its value.
 */
final class UrlParameters {
  /** Each of these names a class that the driver hands every property to. */
  private static final List<String> PLUGINS =
      List.of(
          "authenticationPluginClassName",
          "connectExecutor",
          "socketFactory",
          "sslfactory",
          "sslhostnameverifier",
          "sslpasswordcallback");

  private static final List<String> COUNTS =
      List.of(
          "connectTimeout",
          "keepalives",
          "keepalives_count",
          "keepalives_idle",
          "keepalives_interval");

  private final Map<String, String> values = new HashMap<>();

  /** What a refusal calls each parameter, in the order of their appearance. */
  private final Map<String, String> labels = new LinkedHashMap<>();

  /** Where the parameters come from that the URL did not set: a variable, or the service file. */
  private final Map<String, String> variables = new HashMap<>();

  /**
   * Sets a parameter that the user typed. {@code safeLabel} stands for its name if it is unknown.
   */
  void putTyped(String typed, String value, String safeLabel) {
    String known = ParameterNames.canonical(typed);
    String name = known == null ? typed : known;
    put(name, value);
    labels.put(name, known == null ? safeLabel : typed);
  }

  void putDefault(String name, String value, String variable) {
    putTyped(name, value, name);
    variables.put(requireNonNull(ParameterNames.canonical(name)), variable);
  }

  void put(String name, String value) {
    values.put(name, value);
    variables.remove(name);
  }

  void putUnlessEmpty(String name, String value) {
    if (!value.isEmpty()) {
      put(name, value);
    }
  }

  void putIfAbsent(String name, @Nullable String value) {
    if (value != null && !has(name)) {
      put(name, value);
    }
  }

  /** Returns a value. As in libpq, an empty one counts as none. */
  @Nullable String get(String name) {
    String value = values.get(name);
    return value == null || value.isEmpty() ? null : value;
  }

  boolean has(String name) {
    return get(name) != null;
  }

  /** Returns whether the parameter is there, even with no value. */
  boolean mentions(String name) {
    return values.containsKey(name);
  }

  boolean isFromVariable(String name) {
    return variables.containsKey(name);
  }

  /** Returns a value that the driver is not to see. */
  @Nullable String take(String name) {
    String value = get(name);
    values.remove(name);
    return value;
  }

  /** Refuses any value but these, gives it their case and returns it; empty if there is none. */
  String choice(String name, String... choices) {
    String value = values.get(name);
    if (value == null) {
      return "";
    }
    String choice =
        Stream.of(choices)
            .filter(value::equalsIgnoreCase)
            .findFirst()
            .orElseThrow(() -> refusal(name, "must be one of " + String.join(", ", choices)));
    values.put(name, choice);
    return choice;
  }

  String takeChoice(String name, String... choices) {
    String choice = choice(name, choices);
    values.remove(name);
    return choice;
  }

  StorageException refusal(String name, String reason) {
    String source = isFromVariable(name) ? " (from " + variables.get(name) + ") " : " ";
    return DatabaseUrl.invalid(labels.getOrDefault(name, name) + source + reason);
  }

  void refuseBeside(String name, List<String> others) {
    for (String other : others) {
      if (has(name) && has(other)) {
        throw refusal(other, "cannot be combined with " + name);
      }
    }
  }

  /** Checks the names, and translates everything but the addresses and TLS. */
  void translate() {
    readService();
    labels.forEach(this::requireKnown);
    ParameterNames.UNSUPPORTED.forEach(this::refuseUnless);
    ParameterNames.WITHOUT_EFFECT.forEach(values::remove);
    if (!has("user")) {
      values.remove("user");
    }
    putIfAbsent("ApplicationName", take("fallback_application_name"));
    putIfAbsent("currentSchema", take("schema"));
    choice("channelBinding", "disable", "prefer", "require");
    choice("gssEncMode", "disable", "allow", "prefer", "require");

    // We always connect to a writable primary, which satisfies each of these three.
    takeChoice("target_session_attrs", "read-write", "primary", "any");
    String balance = choice("loadBalanceHosts", "disable", "random", "false", "true");
    if (balance.equals("random")) {
      put("loadBalanceHosts", "true");
    }

    COUNTS.forEach(this::normalizeCount);
    String keepAlive = take("keepalives");
    putIfAbsent("tcpKeepAlive", keepAlive == null ? null : String.valueOf(!keepAlive.equals("0")));
  }

  Map<String, String> toMap() {
    return Map.copyOf(values);
  }

  /** As in libpq, a service file overrides the variables, and the URL overrides both. */
  private void readService() {
    String service = get("service");
    if (service != null) {
      Properties found = PgServiceConfParser.getServiceProperties(service);
      if (found == null) {
        throw refusal(
            "service", "is in no service file, or has a line that the driver cannot read");
      }
      for (String typed : found.stringPropertyNames()) {
        String name = requireNonNull(ParameterNames.canonical(typed));
        if (!has(name) || isFromVariable(name)) {
          putDefault(name, found.getProperty(typed), "the service file");
        }
      }
    }
    values.remove("service");
  }

  /** A plugin from elsewhere, such as Cloud SQL's connector, has parameters that only it knows. */
  private void requireKnown(String name, String label) {
    boolean hasPlugin =
        PLUGINS.stream()
            .map(this::get)
            .anyMatch(c -> c != null && !c.startsWith("org.postgresql."));
    // A mistyped TLS parameter would weaken the connection, so no plugin excuses one.
    boolean maybePlugins = hasPlugin && !name.toLowerCase(Locale.ROOT).startsWith("ssl");
    if (ParameterNames.canonical(name) == null && !maybePlugins) {
      throw DatabaseUrl.malformed("the parameter " + label + " is unknown");
    }
  }

  private void refuseUnless(String name, List<String> harmless) {
    String value = take(name);
    if (value != null && !harmless.contains(value)) {
      String exceptions = harmless.isEmpty() ? "" : " except as " + String.join(", ", harmless);
      throw refusal(name, "is not supported" + exceptions);
    }
  }

  /** To libpq a negative number is zero, which stands for no limit or for the system's. */
  private void normalizeCount(String name) {
    String value = take(name);
    if (value != null) {
      if (!value.strip().matches("[+-]?\\d{1,6}")) {
        throw refusal(name, "must be a whole number of at most six digits");
      }
      values.put(name, Integer.toString(Math.max(0, Integer.parseInt(value.strip()))));
    }
  }
}
