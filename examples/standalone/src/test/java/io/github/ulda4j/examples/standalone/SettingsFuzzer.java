package io.github.ulda4j.examples.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.postgres.DatabaseUrls;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * The Jazzer target for the parsers of settings: amounts, origins, the path and the database URL.
 * Each must accept a text or refuse it in its own words. Nothing is opened or connected to.
 */
public final class SettingsFuzzer {
  static final List<String> SEEDS =
      List.of(
          "3000",
          "1_000 KiB",
          "9223372036854775807g",
          "500ms",
          "PT1M0.5S",
          "1.5e+06Ki",
          "TRUE",
          "/api/socket.io/",
          "https://App.example.com:443/",
          "http://[::1]:8080",
          "postgres://user:p%40ss@one:5432,[::1]/db?sslmode=require&connect_timeout=5",
          "jdbc:postgresql://host/db?user=name&password=a+b&currentSchema=s&port=1&host=h&dbname=d");

  private static final String MARK = "ZqPassword";
  private static final List<Consumer<String>> PARSERS =
      List.of(
          Amounts::port,
          Amounts::flag,
          text -> check(Amounts.count(text) >= 0, "a negative count"),
          text -> check(Amounts.size(text) >= 0, "a negative size"),
          text -> UldaServer.builder().timeout(Timeout.CONNECT, Amounts.duration(text)),
          text -> UldaServer.builder().path(text),
          text -> UldaServer.builder().allowedOrigins(text),
          DatabaseUrls::shown);

  private SettingsFuzzer() {}

  /** The working directory is the corpus. */
  public static void fuzzerInitialize() throws IOException {
    for (String seed : SEEDS) {
      Files.writeString(Path.of("seed" + seed.hashCode()), seed);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    for (Consumer<String> parser : PARSERS) {
      try {
        parser.accept(text);
      } catch (IllegalArgumentException | StorageException refusal) {
        String thrower = refusal.getStackTrace()[0].getClassName();
        check(thrower.startsWith("io.github.ulda4j."), "a refusal in the words of " + thrower);
      }
    }
    String allowed = text.replace("\0", "");
    String encoded = URLEncoder.encode(allowed, UTF_8).replace("+", "%20");
    check(
        allowed.equals(DatabaseUrls.password("postgres://user:" + encoded + "@host/db")),
        "an encoded password changed");
    // With a ? and then an =, an unencoded password can spell another valid URL.
    String raw = (text.contains("?") ? text.replace("=", "") : text).replace(MARK, "");
    for (String password : List.of(raw + MARK, MARK + raw)) {
      check(!shown("postgres://user:" + password + "@host/db").contains(MARK), "a shown password");
    }
  }

  private static String shown(String url) {
    try {
      return DatabaseUrls.shown(url);
    } catch (StorageException refusal) {
      return refusal.getMessage();
    }
  }

  private static void check(boolean condition, String finding) {
    if (!condition) {
      throw new AssertionError(finding);
    }
  }
}
