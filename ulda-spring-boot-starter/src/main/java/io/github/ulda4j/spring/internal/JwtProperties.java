package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.JwtLogin;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** The {@code ulda.jwt.*} properties. They are bound only if one of them is set. */
record JwtProperties(
    @Nullable String secret,
    @Nullable String jwksUrl,
    @Nullable String issuer,
    @Nullable String audience) {
  ConnectionPolicy toLogin() {
    JwtLogin login;
    try {
      login = withKeys();
    } catch (IllegalArgumentException wrong) {
      throw new SetupException(
          "The JWT login is invalid: " + wrong.getMessage() + ".",
          "Set either ulda.jwt.secret or ulda.jwt.jwks-url.");
    }
    if (issuer != null) {
      login = login.withIssuer(issuer);
    }
    return audience == null ? login : login.withAudience(audience);
  }

  private JwtLogin withKeys() {
    if (secret == null && jwksUrl != null) {
      return JwtLogin.ofJwks(URI.create(jwksUrl));
    }
    if (secret == null || jwksUrl != null) {
      throw new IllegalArgumentException("it needs exactly one source of keys");
    }
    // Spring Boot binds an unresolved placeholder as it is, which would make a guessable secret.
    if (secret.matches(".*\\$\\{.+}.*")) {
      throw new IllegalArgumentException("the secret holds a placeholder that nothing resolved");
    }
    return JwtLogin.ofSecret(secret);
  }

  /** Leaves out the secret. */
  @Override
  public String toString() {
    return "JwtProperties[issuer=" + issuer + ", audience=" + audience + "]";
  }
}
