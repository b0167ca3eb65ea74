package io.github.ulda4j.examples.standalone;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Does to a value what a shell would have done. Docker's env files and the manifests of Compose and
 * Kubernetes hand over quotes, comments and line ends as they stand.
 */
final class Values {
  private static final Pattern QUOTED =
      Pattern.compile("(?s)(\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’)(\\s+#.*)?");
  private static final Pattern STRAY_QUOTE = Pattern.compile("(?s)\\\\?[\"'“‘].*|[^\"]*\"");
  private static final Pattern NEXT_VARIABLE = Pattern.compile("\\v\\h*\\w+=");
  private static final Pattern COMMENT = Pattern.compile("(?s)\\s+#.*");
  private static final Pattern PLACEHOLDER =
      Pattern.compile("^\\$\\w|\\$[{(]|\\{\\{|^%\\w+%|^<(no value|nil)>$");
  private static final Pattern WHOLE_PLACEHOLDER =
      Pattern.compile("\\$[A-Z_][A-Z\\d_]*|\\$\\{.*}|\\$\\(.*\\)|\\$?\\{\\{.*}}|%\\w+%");

  private Values() {}

  /** Removes the space and the quotes around a value, and a comment after its closing quote. */
  static String unquote(String given) {
    String text = given.replaceAll("^[\\h\\v]+|[\\h\\v]+$", "");
    if (NEXT_VARIABLE.matcher(text).find()) {
      throw new IllegalArgumentException(
          "it runs on into the next variable; end the file's lines with LF or CRLF");
    }
    Matcher quoted = QUOTED.matcher(text);
    if (quoted.matches()) {
      return text.substring(1, quoted.end(1) - 1).strip();
    }
    if (STRAY_QUOTE.matcher(text).matches()) {
      throw new IllegalArgumentException("its quotes do not enclose the whole value");
    }
    return text;
  }

  /** Returns whether a value without quotes goes on with what may be a comment. */
  static boolean hasComment(String given) {
    return !QUOTED.matcher(given.strip()).matches() && COMMENT.matcher(given).find();
  }

  static String withoutComment(String given) {
    return hasComment(given) ? COMMENT.matcher(given).replaceFirst("") : given;
  }

  /** The JVM replaces what its locale cannot decode, which would change a name or a secret. */
  static void requireDecoded(String text) {
    if (text.contains("\uFFFD")) {
      throw new IllegalArgumentException(
          "some characters could not be decoded; set LC_ALL=C.UTF-8");
    }
  }

  /** Returns whether a shell or a template should have replaced part of the text. */
  static boolean hasPlaceholder(String text) {
    return PLACEHOLDER.matcher(text).find();
  }

  /** Returns whether a shell or a template should have replaced all of the text. */
  static boolean isPlaceholder(String text) {
    return WHOLE_PLACEHOLDER.matcher(text).matches();
  }
}
