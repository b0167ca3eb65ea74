package io.github.ulda4j.examples.standalone;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads numbers, sizes and times as people, Kubernetes, Helm, Go and Java write them. */
final class Amounts {
  private static final Pattern NUMBER_AND_UNIT =
      Pattern.compile("\\+?(\\d[\\d_]{0,23}(?:\\.\\d{1,24})?(?:e[+-]?\\d{1,2})?)\\h*([a-z]*)\\h*");
  private static final Pattern THOUSANDS = Pattern.compile("[1-9]\\d{0,2}([,\\h]\\d{3}){1,7}");
  private static final Pattern THOUSANDS_OR_DECIMALS = Pattern.compile("\\d{1,3}\\.\\d{3}");
  private static final Pattern AFTER_A_UNIT = Pattern.compile("(?<=[a-df-z])\\h*(?=\\d)");

  private Amounts() {}

  static long count(String text) {
    return scaled(text, text, "a whole number", unit -> unit.isEmpty() ? 1 : 0);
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
        text,
        "a size such as 4096, 64KiB or 1G",
        unit ->
            switch (unit) {
              case "", "b", "bytes" -> 1;
              case "k", "kb", "ki", "kib" -> 1 << 10;
              case "m", "mb", "mi", "mib" -> 1 << 20;
              case "g", "gb", "gi", "gib" -> 1 << 30;
              case "t", "tb", "ti", "tib" -> 1L << 40;
              default -> 0;
            });
  }

  /** The unit is required, because a bare 20000 could mean either seconds or milliseconds. */
  static Duration duration(String text) {
    // Without its prefix, an ISO 8601 time such as PT1M30S is a sum like 1m30s.
    String sum = text.toLowerCase(Locale.ROOT).replaceFirst("^p(\\d+d)?(?:t|$)", "$1");
    Duration total = Duration.ZERO;
    for (String part : AFTER_A_UNIT.split(sum, 5)) {
      total =
          total.plusMillis(
              scaled(
                  part,
                  text,
                  "a time with its unit, such as 500ms, 20s or 1m30s",
                  Amounts::millis));
    }
    return total;
  }

  private static long millis(String unit) {
    return switch (unit) {
      case "ms", "msec", "millis", "milliseconds" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      default -> 0;
    };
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

  /**
   * Reads one number and its unit, which are {@code part} of {@code text}. {@code factors} gives 0
   * for a unit that it does not know. As in Kubernetes, a fraction such as 0.1Gi is rounded up.
   */
  private static long scaled(
      String part, String text, String expected, ToLongFunction<String> factors) {
    if (THOUSANDS_OR_DECIMALS.matcher(part).matches()) {
      throw new IllegalArgumentException(
          text + " may be thousands or a fraction; leave the dot out");
    }
    String plain = THOUSANDS.matcher(part).matches() ? part.replaceAll("\\D", "") : part;
    Matcher parts = NUMBER_AND_UNIT.matcher(plain.toLowerCase(Locale.ROOT));
    long factor = parts.matches() ? factors.applyAsLong(parts.group(2)) : 0;
    BigDecimal number =
        factor == 0 ? BigDecimal.ZERO : new BigDecimal(parts.group(1).replace("_", ""));
    if (factor == 0 || (factor == 1 && number.stripTrailingZeros().scale() > 0)) {
      throw new IllegalArgumentException("expected " + expected + ", but got " + text);
    }
    try {
      return number
          .multiply(BigDecimal.valueOf(factor))
          .setScale(0, RoundingMode.UP)
          .longValueExact();
    } catch (ArithmeticException overflow) {
      throw new IllegalArgumentException(text + " is too large", overflow);
    }
  }
}
