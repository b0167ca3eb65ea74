package io.github.ulda4j.jetty.settings;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The environment variables that a user has set. */
public final class Variables {
  /** Kubernetes and Docker's links add these for a service, whose name may begin with ulda. */
  private static final Pattern INJECTED =
      Pattern.compile(
          """
          (?sx) \\w*_(SERVICE_(HOST|PORT(_\\w+)?) | PORT_\\d+_(TCP|UDP|SCTP)(_\\w+)? | ENV_\\w+)=.*
          | \\w*_PORT=(tcp|udp|sctp)://.* | \\w*_NAME=/[^/]+/[^/]+
          """);

  /** Tools read a file whose lines end in a bare CR as one line, which sets only one variable. */
  private static final Pattern AFTER_BARE_CR =
      Pattern.compile("(?i)\\r\\h*(export\\h+)?ULDA[_.-][\\w.-]+\\h*=");

  private final Map<String, String> values = new TreeMap<>();

  /**
   * Takes the variables, usually those of {@link System#getenv()}.
   *
   * @throws IllegalArgumentException if one holds the rest of a file whose lines end in a bare CR
   */
  public Variables(Map<String, ?> all) {
    all.forEach(
        (given, value) -> {
          String name = Setting.trim(given);
          String assignment = name + "=" + value;
          if (AFTER_BARE_CR.matcher(assignment).find()) {
            throw new IllegalArgumentException(
                name.lines().findFirst().orElse("")
                    + ": it runs on into the next variable; end the file's lines with LF or CRLF");
          }
          if (!INJECTED.matcher(assignment).matches()) {
            values.put(name, String.valueOf(value));
          }
        });
  }

  /** Returns their names, in alphabetical order. */
  public List<String> names() {
    return List.copyOf(values.keySet());
  }

  /** Returns a variable, which is empty if it is not set. */
  public Setting get(String name) {
    return new Setting(name, values.getOrDefault(name, ""), true);
  }
}
