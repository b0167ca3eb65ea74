package io.github.ulda4j.postgres;

import io.github.ulda4j.postgres.internal.url.DatabaseUrl;
import io.github.ulda4j.postgres.internal.url.LibpqDefaults;

/** Opens the URL parser to the fuzzer, which must never connect to what it makes up. */
public final class DatabaseUrls {
  private DatabaseUrls() {}

  /** Returns the part of a URL that messages and the driver's log may show. */
  public static String shown(String url) {
    DatabaseUrl parsed = DatabaseUrl.parse(url, LibpqDefaults.NONE);
    return parsed.hosts() + " " + parsed.jdbc();
  }

  /** Returns the password of a URL, or an empty text. */
  public static String password(String url) {
    return DatabaseUrl.parse(url, LibpqDefaults.NONE).properties().getOrDefault("password", "");
  }
}
