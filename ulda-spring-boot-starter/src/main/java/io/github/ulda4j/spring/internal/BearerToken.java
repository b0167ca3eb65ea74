package io.github.ulda4j.spring.internal;

import com.nimbusds.jwt.JWTParser;
import java.text.ParseException;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.oauth2.server.resource.authentication.AbstractOAuth2TokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;

/** A bearer token that the application has accepted, and the user whom it stood for then. */
record BearerToken(AuthenticationManager manager, String text, Authentication user) {
  static BearerToken authenticate(AuthenticationManager manager, String text) {
    return new BearerToken(
        manager, text, manager.authenticate(new BearerTokenAuthenticationToken(text)));
  }

  /**
   * Returns an accepted token's claims, or null if they are unknown. A converter of the host's may
   * make a user that keeps none of them, so they are then read from the token itself.
   */
  static @Nullable Map<String, Object> claimsOf(String text, Authentication user) {
    if (user instanceof AbstractOAuth2TokenAuthenticationToken<?> bearer) {
      return bearer.getTokenAttributes();
    }
    try {
      var claims = JWTParser.parse(text).getJWTClaimsSet();
      return claims == null ? null : claims.getClaims();
    } catch (ParseException opaque) {
      return null;
    }
  }

  /** Whether only a request can use it, by proving that it holds the key that the token names. */
  boolean isBoundToAKey() {
    Map<String, Object> claims = claimsOf(text, user);
    return claims != null && claims.containsKey("cnf");
  }

  @Nullable Instant expiry() {
    Map<String, Object> claims = claimsOf(text, user);
    Object expiry = claims == null ? null : claims.get("exp");
    if (expiry instanceof Date date) {
      return date.toInstant();
    }
    return expiry instanceof Instant instant ? instant : null;
  }

  boolean hasExpired() {
    Instant expiry = expiry();
    return expiry != null && !expiry.isAfter(Instant.now());
  }

  /** Whether it still stands for the same user, with the same authorities. */
  boolean isUnchanged() {
    try {
      Authentication now = authenticate(manager, text).user;
      return user.getName().equals(now.getName()) && authoritiesOf(user).equals(authoritiesOf(now));
    } catch (AuthenticationServiceException outage) {
      throw outage;
    } catch (AuthenticationException refused) {
      // An expiry is no revocation: it lets the work that is under way finish.
      return hasExpired();
    }
  }

  private static Set<String> authoritiesOf(Authentication user) {
    return AuthorityUtils.authorityListToSet(user.getAuthorities());
  }

  /** Leaves out the token. */
  @Override
  public String toString() {
    return "BearerToken";
  }
}
