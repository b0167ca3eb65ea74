package io.github.ulda4j.postgres;

/** Opens the URL parser to the fuzzer, which must never connect to what it makes up. */
public final class DatabaseUrls {
  private DatabaseUrls() {}

  /** Returns the part of a URL that messages and the driver's log may show. */
  public static String shown(String url) {
    return DatabaseUrl.parse(url).jdbc();
  }

  /** Returns the password of a URL, or null. */
  public static String password(String url) {
    return DatabaseUrl.parse(url).properties().get("password");
  }
}
