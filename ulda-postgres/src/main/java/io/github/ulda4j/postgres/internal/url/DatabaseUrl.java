package io.github.ulda4j.postgres.internal.url;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.storage.StorageException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A database URL, taken apart so that the driver never sees a password in one: it logs its URLs.
 *
 * <p>Both kinds of URL take the parameters of libpq and of the driver. A {@code postgres://} URL
 * also takes libpq's defaults, so that it reaches the server that psql reaches, as securely.
 *
 * @param addresses where the servers listen
 * @param database the database's name, or empty for the user's own
 * @param properties the properties for the driver and its socket factories, with the password
 * @param searchPath the {@code currentSchema} parameter, which PgBouncer would refuse at start-up
 */
public record DatabaseUrl(
    Addresses addresses,
    String database,
    Map<String, String> properties,
    @Nullable String searchPath) {
  /** A question mark belongs to the password unless a parameter follows it. */
  private static final Pattern URL =
      Pattern.compile(
          "(?<jdbc>jdbc:)?postgres(?:ql)?:"
              + "(?://(?:(?<login>[^/?]*(?:\\?[^/=]*)?)@)?(?<hosts>[^/?]*)/?)?"
              + "(?<database>[^/?@:=]*)/*(?:\\?(?<query>.*))?",
          Pattern.CASE_INSENSITIVE);

  private static final Pattern NAME = Pattern.compile("[\\w.-]+");

  public static DatabaseUrl parse(String text) {
    return parse(text, LibpqDefaults.ofThisProcess());
  }

  public static DatabaseUrl parse(String text, LibpqDefaults libpq) {
    Matcher url = URL.matcher(text.strip());
    if (!url.matches()) {
      throw malformed(
          "it must look like postgres://user:password@host:5432/database"
              + " or jdbc:postgresql://host:5432/database?user=name");
    }
    boolean jdbc = url.group("jdbc") != null;
    LibpqDefaults defaults = jdbc ? LibpqDefaults.NONE : libpq;
    UrlParameters parameters = new UrlParameters();
    defaults.addVariablesTo(parameters);
    readLogin(Objects.toString(url.group("login"), ""), parameters);
    Addresses.readAuthority(Objects.toString(url.group("hosts"), ""), parameters);
    parameters.putUnlessEmpty("dbname", decode(url.group("database")));
    readQuery(Objects.toString(url.group("query"), ""), jdbc, parameters);
    parameters.translate();

    Addresses addresses = Addresses.take(parameters, defaults);
    new TlsParameters(parameters, defaults, jdbc).translate(addresses);
    String database = Objects.toString(parameters.take("dbname"), "");
    String searchPath = parameters.take("currentSchema");
    return new DatabaseUrl(addresses, database, parameters.toMap(), searchPath);
  }

  /** Returns the comma-separated addresses, which are safe to show. */
  public String hosts() {
    return addresses.toString();
  }

  /** Returns the URL for the driver, which holds no secret. */
  public String jdbc() {
    return "jdbc:postgresql://" + addresses.hosts() + "/" + URLEncoder.encode(database, UTF_8);
  }

  @Override
  public String toString() {
    return jdbc();
  }

  private static void readLogin(String login, UrlParameters parameters) {
    String[] parts = login.split(":", 2);
    parameters.putUnlessEmpty("user", decode(parts[0]));
    if (parts.length == 2) {
      parameters.putUnlessEmpty("password", decode(parts[1]));
    }
  }

  private static void readQuery(String query, boolean jdbc, UrlParameters parameters) {
    // What looks like a name may be part of a password that holds an unencoded ? or &.
    boolean maybeSecret = query.contains("@");
    String[] pairs = query.split("&", -1);
    for (int i = 0; i < pairs.length; i++) {
      if (pairs[i].isEmpty()) {
        continue;
      }
      String[] pair = pairs[i].split("=", 2);
      String name = decode(pair[0]);
      if (!NAME.matcher(name).matches()) {
        throw malformed("a parameter's name is malformed");
      }
      String value = pair.length == 2 ? pair[1] : "";
      // The driver reads a plus sign as a space, and libpq does not.
      parameters.putTyped(
          name, decode(jdbc ? value.replace('+', ' ') : value), maybeSecret ? "#" + (i + 1) : name);
      maybeSecret |= ParameterNames.isSecret(name);
    }
  }

  /** A NUL would end a path, or a field of the start-up message, early. */
  static String decode(String text) {
    if (text.contains("\0") || text.contains("%00")) {
      throw malformed("it holds a NUL character, or %00");
    }
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException quotesTheText) {
      throw malformed("a % is not followed by two hexadecimal digits");
    }
  }

  /** Returns the refusal for a mistake that an unencoded password may have caused. */
  static StorageException malformed(String reason) {
    return invalid(reason + "; percent-encode any / ? & or % in a password");
  }

  static StorageException invalid(String reason) {
    return StorageException.unavailable("the database URL is invalid: " + reason);
  }
}
