package io.github.ulda4j.examples.standalone;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads numbers, sizes and times as people, Kubernetes, Helm, Go and Java write them. */
final class Amounts {
  private static final String NUMBER = "\\d{1,24}(?:\\.\\d{1,24})?(?:e\\+?\\d{1,2})?";
  private static final Pattern SIZE = Pattern.compile("(?i)(" + NUMBER + ") ?(?:b?|([kmgt])i?b?)");

  private Amounts() {}

  /** Helm prints a large number with an exponent, as in 1e+06. */
  static long count(String text) {
    if (!text.matches("(?i)\\d{1,24}|(?=.*e)" + NUMBER)) {
      throw expected("a whole number, in digits alone", text);
    }
    return times(1, text, text);
  }

  static int port(String text) {
    return between(0, 65_535, "a port", text);
  }

  static int connections(String text) {
    return between(1, 10_000, "a number", text);
  }

  /** As in {@code -Xmx}, every unit is a power of 1024. */
  static long size(String text) {
    Matcher parts = SIZE.matcher(text);
    if (!parts.matches() || (parts.group(2) == null && parts.group(1).matches("\\d+\\.\\d+"))) {
      throw expected("a size such as 4096, 64KiB or 1.5G", text);
    }
    String unit = parts.group(2);
    int power = unit == null ? 0 : 1 + "kmgt".indexOf(unit.toLowerCase(Locale.ROOT));
    return times(1L << (10 * power), parts.group(1), text);
  }

  /** The unit is required, because a bare 20000 could mean either seconds or milliseconds. */
  static Duration duration(String text) {
    String time = text.toUpperCase(Locale.ROOT).replace(" ", "");
    if (time.matches("\\d{1,18}MS")) {
      return Duration.ofMillis(Long.parseLong(time.replace("MS", "")));
    }
    // A time such as 1m30s or 2d is one of ISO 8601 without its prefix.
    String prefix = time.startsWith("P") ? "" : time.endsWith("D") ? "P" : "PT";
    try {
      return Duration.parse(prefix + time);
    } catch (DateTimeParseException malformed) {
      throw expected("a time with its unit, such as 500ms, 1.5s or 1m30s", text);
    }
  }

  static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "1", "yes", "on" -> true;
      case "false", "0", "no", "off" -> false;
      default -> throw expected("true or false", text);
    };
  }

  private static int between(int least, int most, String what, String text) {
    long number = count(text);
    if (number < least || number > most) {
      throw expected(what + " from " + least + " to " + most, text);
    }
    return (int) number;
  }

  /** As in Kubernetes, a fraction such as 0.1Gi is rounded up. */
  private static long times(long factor, String number, String text) {
    BigDecimal product = new BigDecimal(number).multiply(BigDecimal.valueOf(factor));
    try {
      return product.setScale(0, RoundingMode.UP).longValueExact();
    } catch (ArithmeticException overflow) {
      throw new IllegalArgumentException(text + " is too large", overflow);
    }
  }

  private static IllegalArgumentException expected(String what, String text) {
    return new IllegalArgumentException("expected " + what + ", but got " + text);
  }
}
