package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.storage.StorageException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * A database URL, taken apart so that the driver never sees a password in one: it logs its URLs.
 *
 * @param hosts the comma-separated addresses, which are safe to show
 * @param database the database's name, or empty for the user's own
 * @param properties the driver's properties, with the user and password
 * @param searchPath the {@code currentSchema} parameter, which PgBouncer would refuse at start-up
 */
record DatabaseUrl(
    String hosts, String database, Map<String, String> properties, @Nullable String searchPath) {
  private static final Pattern URL =
      Pattern.compile(
          "(?<jdbc>jdbc:)?postgres(?:ql)?:(?://(?:(?<login>[^/?]*)@)?(?<hosts>[^/?]*)/?)?"
              + "(?<database>[^/?@:=]*)/*(?:\\?(?<query>.*))?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern ADDRESS =
      Pattern.compile("(?:\\[[\\w:.%]+]|[\\w.-]*)(?::(?<port>\\d{1,5}))?");
  private static final Pattern NAME = Pattern.compile("[\\w.-]+");
  private static final String ENCODING_HINT = "; percent-encode any / ? & or % in a password";

  static DatabaseUrl parse(String text) {
    Matcher url = URL.matcher(text.strip());
    if (!url.matches()) {
      throw invalid(
          "it must look like postgres://user:password@host:5432/database"
              + " or jdbc:postgresql://host:5432/database?user=name");
    }
    Map<String, String> properties = new HashMap<>();
    if (url.group("login") != null) {
      String[] login = url.group("login").split(":", 2);
      if (!login[0].isEmpty()) {
        properties.put("user", decode(login[0], false));
      }
      if (login.length == 2) {
        properties.put("password", decode(login[1], false));
      }
    }
    for (String parameter : Objects.toString(url.group("query"), "").split("&", -1)) {
      if (!parameter.isEmpty()) {
        String[] pair = parameter.split("=", 2);
        // The driver reads a plus sign as a space, and libpq does not.
        String value = pair.length == 2 ? decode(pair[1], url.group("jdbc") != null) : "";
        properties.put(propertyName(pair[0]), value);
      }
    }
    String hosts = Objects.toString(properties.remove("host"), url.group("hosts"));
    String port = properties.remove("port");
    String database = properties.remove("dbname");
    // Prisma's URLs say "schema", which the driver would ignore.
    String schema = properties.remove("schema");
    String searchPath = Objects.toString(properties.remove("currentSchema"), schema);
    return new DatabaseUrl(
        checkHosts(Objects.toString(hosts, "") + (port == null ? "" : ":" + port)),
        database == null ? decode(url.group("database"), false) : database,
        Map.copyOf(properties),
        searchPath);
  }

  /** Returns the URL for the driver, which holds no secret. */
  String jdbc() {
    return "jdbc:postgresql://" + hosts + "/" + URLEncoder.encode(database, UTF_8);
  }

  @Override
  public String toString() {
    return jdbc();
  }

  private static String checkHosts(String hosts) {
    for (String host : hosts.split(",", -1)) {
      Matcher address = ADDRESS.matcher(host);
      if (!address.matches()) {
        throw invalid("its host or port is malformed");
      }
      String port = address.group("port");
      if (port != null && (Integer.parseInt(port) < 1 || Integer.parseInt(port) > 65_535)) {
        throw invalid("its port must be from 1 to 65535");
      }
    }
    return hosts.isEmpty() || hosts.startsWith(":") ? "localhost" + hosts : hosts;
  }

  /** The driver ignores names that it does not know, such as SSLMode and connect_timeout. */
  private static String propertyName(String typed) {
    if (!NAME.matcher(typed).matches()) {
      throw invalid("a parameter's name is malformed");
    }
    return Arrays.stream(PGProperty.values())
        .map(PGProperty::getName)
        .filter(typed.replace("_", "")::equalsIgnoreCase)
        .findFirst()
        .orElse(typed);
  }

  private static String decode(String text, boolean plusIsSpace) {
    try {
      return URLDecoder.decode(plusIsSpace ? text : text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException quotesTheText) {
      throw invalid("a % is not followed by two hexadecimal digits");
    }
  }

  private static StorageException invalid(String reason) {
    return StorageException.unavailable("the database URL is invalid: " + reason + ENCODING_HINT);
  }
}
