package io.github.ulda4j.benchmarks;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A command line of {@code --name value} pairs. Each option is taken once. */
final class Options {
  private final Map<String, String> given = new HashMap<>();

  Options(String[] args) {
    for (int i = 0; i < args.length; i += 2) {
      given.put(args[i].replaceFirst("^--", ""), i + 1 < args.length ? args[i + 1] : "");
    }
  }

  String text(String name, String preset) {
    return Objects.requireNonNullElse(given.remove(name), preset);
  }

  int number(String name, int preset) {
    return Integer.parseInt(text(name, Integer.toString(preset)));
  }

  boolean flag(String name) {
    return Boolean.parseBoolean(text(name, "false"));
  }

  void requireAllTaken() {
    if (!given.isEmpty()) {
      throw new IllegalArgumentException("unknown options: " + given.keySet());
    }
  }
}
