package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.OptionTable.JWKS_URL;
import static io.github.ulda4j.examples.standalone.OptionTable.JWT_AUDIENCE;
import static io.github.ulda4j.examples.standalone.OptionTable.JWT_ISSUER;
import static io.github.ulda4j.examples.standalone.OptionTable.JWT_SECRET;
import static io.github.ulda4j.examples.standalone.OptionTable.QUOTA;
import static io.github.ulda4j.examples.standalone.OptionTable.QUOTA_RECORDS;
import static io.github.ulda4j.examples.standalone.OptionTable.SHARING;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.jetty.JwtLogin;
import io.github.ulda4j.jetty.UldaServerBuilder;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The login that the options ask for, if any, and the ownership that comes with it. */
final class Login {
  private static final Pattern LOGIN_VARIABLE =
      Pattern.compile("(?i)(export\\s+)?ULDA[_.-]JW[TK].*");

  private final Options options;
  private final @Nullable JwtLogin tokens;

  /** Throws {@link IllegalArgumentException} with a line for the user. */
  Login(Options options) {
    this.options = options;
    if (options.has(JWT_SECRET) && options.has(JWKS_URL)) {
      throw new IllegalArgumentException(
          "choose one login, not "
              + options.source(JWT_SECRET)
              + " and "
              + options.source(JWKS_URL));
    }
    tokens =
        options
            .get(JWT_SECRET, this::ofSecret)
            .or(() -> options.get(JWKS_URL, Login::ofJwks))
            .map(login -> options.get(JWT_ISSUER, login::withIssuer).orElse(login))
            .map(login -> options.get(JWT_AUDIENCE, login::withAudience).orElse(login))
            .orElse(null);
    if (tokens == null) {
      requireNoSignOfLogin();
    }
  }

  void configure(UldaServerBuilder builder) {
    if (tokens != null) {
      builder.connectionPolicy(tokens).ownership(ownership());
    }
  }

  Ownership ownership() {
    Quota bytes = options.get(QUOTA, Amounts::size).map(Quota::ofBytes).orElse(Quota.UNLIMITED);
    long records = options.get(QUOTA_RECORDS, Amounts::count).orElse(bytes.records());
    return Ownership.byPrincipalName()
        .withSharing(options.get(SHARING, Login::sharing).orElse(Sharing.NONE))
        .withQuota(new Quota(records, bytes.bytes()));
  }

  /** Returns whether whoever has any token of the provider can log in. */
  boolean trustsOtherApplications() {
    return options.has(JWKS_URL) && !options.has(JWT_AUDIENCE);
  }

  /** Whoever meant to have a login must not get an open server from an empty or mistyped secret. */
  private void requireNoSignOfLogin() {
    Optional<String> sign =
        Stream.of(JWT_ISSUER, JWT_AUDIENCE, SHARING, QUOTA, QUOTA_RECORDS)
            .filter(options::has)
            .map(options::source)
            .findFirst()
            .or(() -> options.findVariable(LOGIN_VARIABLE));
    if (sign.isPresent()) {
      throw new IllegalArgumentException(
          sign.get() + " is set, but there is no login: give --jwt-secret or --jwks-url a value");
    }
  }

  private JwtLogin ofSecret(String secret) {
    options.requireNoComment(JWT_SECRET, "secret");
    // Whoever has a public key could sign with it, if it were taken for a secret.
    if (secret.matches("(?s)(-----BEGIN |https?://).*")) {
      throw new IllegalArgumentException(
          "this is a key or a URL, not an HS256 secret; for public keys, give " + JWKS_URL);
    }
    Values.requireDecoded(secret);
    return JwtLogin.ofSecret(secret);
  }

  private static JwtLogin ofJwks(String url) {
    try {
      return JwtLogin.ofJwks(new URI(url));
    } catch (URISyntaxException quotesTheUrl) {
      throw new IllegalArgumentException("it is not a valid URL");
    }
  }

  private static Sharing sharing(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "none" -> Sharing.NONE;
      case "read" -> Sharing.READ;
      case "write" -> Sharing.WRITE;
      default ->
          throw new IllegalArgumentException("expected none, read or write, but got " + text);
    };
  }
}
