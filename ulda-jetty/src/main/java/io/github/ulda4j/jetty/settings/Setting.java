package io.github.ulda4j.jetty.settings;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One setting as a user gave it. Docker's env files and the manifests of Compose and Kubernetes
 * hand over quotes, comments and line ends as they stand, so reading removes them as a shell would.
 * An empty value is unset. A fault is an {@link IllegalArgumentException} that names the setting.
 *
 * @param name what the user calls it
 * @param text its value as given, or an empty text
 * @param fromFile whether it may come from a line of a file, and so may end in a comment
 */
public record Setting(String name, String text, boolean fromFile) {
  private static final Pattern QUOTED =
      Pattern.compile("(?s)(\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’)(\\s+#.*)?");
  private static final Pattern STRAY_QUOTE = Pattern.compile("(?s)\\\\?[\"'“‘].*|[^\"]*\"");
  private static final Pattern COMMENT = Pattern.compile("(?s)\\s+#.*");
  private static final Pattern NEXT_LINE = Pattern.compile("\\v\\h*\\w+=[^=\\s]");
  private static final Pattern PLACEHOLDER =
      Pattern.compile("^\\$\\w|\\$[{(]|\\{\\{|^%\\w+%|^<(no value|nil)>$");
  private static final Pattern URL_WITH_PASSWORD = Pattern.compile("://.*@|password=");
  private static final Pattern ITEM = Pattern.compile("\"([^\"]*)\"|'([^']*)'|[^,\\s]+");

  /** Converts the value. A variable or template that nothing expanded is refused. */
  public <T> Optional<T> read(Function<String, T> convert) {
    return read(false, value -> convert.apply(requireExpanded(value)));
  }

  /** Converts a value that may hold any character, so a # in it is not taken for a comment. */
  public <T> Optional<T> readSecret(Function<String, T> convert) {
    return read(true, convert);
  }

  /** Converts a path, which may begin with a ~ for the home directory. */
  public <T> Optional<T> readPath(Function<Path, T> convert) {
    String home = Matcher.quoteReplacement(System.getProperty("user.home"));
    return read(
        true,
        value -> convert.apply(Path.of(requireExpanded(value).replaceFirst("^~(?=/|$)", home))));
  }

  /** Converts a list, which is {@code a,b}, or in brackets as JSON or Go prints it. */
  public <T> Optional<T> readList(Function<List<String>, T> convert) {
    return read(value -> convert.apply(items(value)));
  }

  /** Returns whether it has a value. */
  public boolean isSet() {
    return read(false, value -> value).isPresent();
  }

  private <T> Optional<T> read(boolean mayHoldHash, Function<String, T> convert) {
    try {
      return Optional.of(value(mayHoldHash)).filter(value -> !value.isEmpty()).map(convert);
    } catch (IllegalArgumentException wrong) {
      throw new IllegalArgumentException(name + ": " + wrong.getMessage());
    }
  }

  private String value(boolean mayHoldHash) {
    String value = trim(requireDecoded(text));
    if (NEXT_LINE.matcher(value).find()) {
      throw new IllegalArgumentException("it runs on into the next variable");
    }
    Matcher quoted = QUOTED.matcher(value);
    if (quoted.matches()) {
      return trim(value.substring(1, quoted.end(1) - 1));
    }
    if (fromFile && COMMENT.matcher(text).find()) {
      if (mayHoldHash) {
        throw new IllegalArgumentException(
            "the # may begin a comment or belong to the value; put the value in quotes");
      }
      value = trim(COMMENT.matcher(text).replaceFirst(""));
    }
    if (STRAY_QUOTE.matcher(value).matches()) {
      throw new IllegalArgumentException("its quotes do not enclose the whole value");
    }
    return value;
  }

  /** Removes the spaces, line ends and byte order mark that a file leaves around a text. */
  static String trim(String text) {
    return text.replaceAll("^[\\h\\v\uFEFF]+|[\\h\\v]+$", "");
  }

  /**
   * Returns the text, unless the JVM has replaced characters that its locale cannot decode. That
   * would change a name, and make a secret easy to guess.
   */
  public static String requireDecoded(String text) {
    if (text.contains("\uFFFD")) {
      throw new IllegalArgumentException(
          "some characters could not be decoded; write them in UTF-8, and set LC_ALL=C.UTF-8");
    }
    return text;
  }

  private static String requireExpanded(String value) {
    if (PLACEHOLDER.matcher(value).find() && !URL_WITH_PASSWORD.matcher(value).find()) {
      throw new IllegalArgumentException("it holds a variable or template that nothing expanded");
    }
    return value;
  }

  private static List<String> items(String list) {
    Stream<String> items =
        list.startsWith("[") && list.endsWith("]")
            ? ITEM.matcher(list).region(1, list.length() - 1).results().map(item -> item.group())
            : Stream.of(list.split(",", -1));
    return items
        .map(item -> trim(item).replaceFirst("^([\"'])(.*)\\1$", "$2"))
        .filter(item -> !item.isEmpty())
        .toList();
  }

  /** Returns only the name, because the value may be a secret. */
  @Override
  public String toString() {
    return name;
  }
}
