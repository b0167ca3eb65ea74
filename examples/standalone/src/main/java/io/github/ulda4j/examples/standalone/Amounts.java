package io.github.ulda4j.examples.standalone;

import java.time.Duration;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads numbers, sizes and times as people type them. */
final class Amounts {
  private static final Pattern NUMBER_AND_UNIT = Pattern.compile("([0-9][0-9_]{0,23}) *([a-z]*)");

  private Amounts() {}

  static long count(String text) {
    return scaled(text, "a whole number", unit -> unit.isEmpty() ? 1 : 0);
  }

  static int port(String text) {
    return between(0, 65_535, "a port", text);
  }

  static int connections(String text) {
    return between(1, 10_000, "a number", text);
  }

  /** As in {@code -Xmx}, every unit is a power of 1024. */
  static long size(String text) {
    return scaled(
        text,
        "a size such as 4096, 64KiB or 1G",
        unit ->
            switch (unit) {
              case "", "b" -> 1;
              case "k", "kb", "kib" -> 1 << 10;
              case "m", "mb", "mib" -> 1 << 20;
              case "g", "gb", "gib" -> 1 << 30;
              default -> 0;
            });
  }

  /** The unit is required, because a bare 20000 could mean either seconds or milliseconds. */
  static Duration duration(String text) {
    return Duration.ofMillis(
        scaled(
            text,
            "a time with its unit, such as 500ms, 20s or 5m",
            unit ->
                switch (unit) {
                  case "ms" -> 1;
                  case "s", "sec" -> 1000;
                  case "m", "min" -> 60_000;
                  case "h" -> 3_600_000;
                  default -> 0;
                }));
  }

  static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "1", "yes", "on" -> true;
      case "false", "0", "no", "off" -> false;
      default -> throw new IllegalArgumentException("expected true or false, but got " + text);
    };
  }

  private static int between(int least, int most, String expected, String text) {
    long number = count(text);
    if (number < least || number > most) {
      throw new IllegalArgumentException(
          "expected " + expected + " from " + least + " to " + most + ", but got " + text);
    }
    return (int) number;
  }

  /** {@code factors} gives 0 for a unit that it does not know. */
  private static long scaled(String text, String expected, ToLongFunction<String> factors) {
    Matcher parts = NUMBER_AND_UNIT.matcher(text.toLowerCase(Locale.ROOT));
    long factor = parts.matches() ? factors.applyAsLong(parts.group(2)) : 0;
    if (factor == 0) {
      throw new IllegalArgumentException("expected " + expected + ", but got " + text);
    }
    try {
      return Math.multiplyExact(Long.parseLong(parts.group(1).replace("_", "")), factor);
    } catch (ArithmeticException | NumberFormatException overflow) {
      throw new IllegalArgumentException(text + " is too large", overflow);
    }
  }
}
