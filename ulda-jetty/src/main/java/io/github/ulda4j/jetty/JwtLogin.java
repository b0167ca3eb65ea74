package io.github.ulda4j.jetty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.DefaultJOSEObjectTypeVerifier;
import com.nimbusds.jose.proc.JWSKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import com.nimbusds.jwt.proc.ExpiredJWTException;
import java.net.URI;
import java.security.Key;
import java.security.Principal;
import java.text.ParseException;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Admits a client whose {@code auth.token} is a signed JSON Web Token. The token's {@code sub} is
 * the name of its {@link User}, and its {@code exp}, if it has one, closes the connection. It is
 * immutable, and needs {@code com.nimbusds:nimbus-jose-jwt} among the host's dependencies.
 *
 * <pre>{@code
 * builder
 *     .connectionPolicy(JwtLogin.ofJwks(keysUrl).withIssuer(issuer).withAudience("notes"))
 *     .ownership(Ownership.byPrincipalName());
 * }</pre>
 *
 * <p>A refused client is told {@code Missing token}, {@code Invalid token}, {@code Expired token},
 * or {@code Login unavailable} if the keys cannot be fetched for now.
 */
public final class JwtLogin implements ConnectionPolicy {
  private static final int MIN_SECRET_BYTES = 32;

  private static final Admission MISSING = Admission.refuse("Missing token");
  private static final Admission INVALID = Admission.refuse("Invalid token");
  private static final Admission EXPIRED = Admission.refuse("Expired token");
  private static final Admission UNAVAILABLE = Admission.retryLater();

  private final JWSKeySelector<SecurityContext> keys;
  private final @Nullable String issuer;
  private final @Nullable String audience;
  private final DefaultJWTProcessor<SecurityContext> processor = new DefaultJWTProcessor<>();

  JwtLogin(
      JWSKeySelector<SecurityContext> keys, @Nullable String issuer, @Nullable String audience) {
    this.keys = keys;
    this.issuer = issuer;
    this.audience = audience;
    JWTClaimsSet exactClaims =
        issuer == null ? null : new JWTClaimsSet.Builder().issuer(issuer).build();
    processor.setJWSKeySelector(keys);
    processor.setJWTClaimsSetVerifier(
        new DefaultJWTClaimsVerifier<>(audience, exactClaims, Set.of()));
    // OAuth providers give their access tokens the type of RFC 9068, and some issuers give none.
    processor.setJWSTypeVerifier(
        new DefaultJOSEObjectTypeVerifier<>(
            JOSEObjectType.JWT,
            new JOSEObjectType("at+jwt"),
            new JOSEObjectType("application/at+jwt"),
            null));
  }

  /**
   * Accepts only tokens that are signed with HS256 and this secret, taken as UTF-8.
   *
   * @throws IllegalArgumentException if the secret is shorter than 32 bytes
   */
  public static JwtLogin ofSecret(String secret) {
    byte[] bytes = secret.getBytes(UTF_8);
    if (bytes.length < MIN_SECRET_BYTES) {
      throw new IllegalArgumentException(
          "the secret must be at least " + MIN_SECRET_BYTES + " bytes long");
    }
    List<Key> key = List.of(new SecretKeySpec(bytes, "HmacSHA256"));
    return new JwtLogin(
        (header, context) -> header.getAlgorithm().equals(JWSAlgorithm.HS256) ? key : List.of(),
        null,
        null);
  }

  /**
   * Accepts only tokens that are signed with an RSA or elliptic-curve key of the set at this URL.
   * The set is fetched for the first token, after five minutes, and for a token that names an
   * unknown key, but at most twice in ten seconds. While the URL fails, the last set serves for an
   * hour.
   *
   * <p>A provider signs the tokens of all its applications with the same keys, so require your
   * {@linkplain #withAudience audience} too.
   *
   * @throws IllegalArgumentException unless it is an {@code https} or {@code http} URL
   */
  public static JwtLogin ofJwks(URI url) {
    return new JwtLogin(new PublishedKeys(url, PublishedKeys.Timing.DEFAULT), null, null);
  }

  /** Returns a login that also requires this {@code iss}. By default any will do. */
  public JwtLogin withIssuer(String issuer) {
    return new JwtLogin(keys, requireNonNull(issuer, "issuer"), audience);
  }

  /** Returns a login that also requires this among the {@code aud}. By default any will do. */
  public JwtLogin withAudience(String audience) {
    return new JwtLogin(keys, issuer, requireNonNull(audience, "audience"));
  }

  @Override
  public Admission admit(Handshake handshake) {
    if (!(handshake.auth().get("token") instanceof String token)) {
      return MISSING;
    }
    try {
      return admit(processor.process(token, null));
    } catch (ExpiredJWTException expired) {
      return EXPIRED;
    } catch (KeySourceException noKeys) {
      return UNAVAILABLE;
    } catch (ParseException | BadJOSEException | JOSEException | RuntimeException invalid) {
      // Nothing is logged or thrown, because these exceptions can quote the token.
      return INVALID;
    }
  }

  private static Admission admit(JWTClaimsSet claims) {
    String subject = claims.getSubject();
    if (subject == null || subject.isEmpty()) {
      return INVALID;
    }
    User user = new User(subject, claims.toJSONObject());
    if (claims.getExpirationTime() == null) {
      return Admission.accept(user);
    }
    // Nimbus allows a minute for clocks that differ, but the connection would be closed at once.
    Instant expiry = claims.getExpirationTime().toInstant();
    return expiry.isAfter(Instant.now()) ? Admission.acceptUntil(user, expiry) : EXPIRED;
  }

  /**
   * The principal of a client with a valid token.
   *
   * @param name the token's {@code sub}
   * @param claims all its claims, as strings, numbers, booleans, lists and maps
   */
  public record User(String name, Map<String, Object> claims) implements Principal {
    /** Copies the claims. */
    public User {
      claims = Collections.unmodifiableMap(new LinkedHashMap<>(claims));
    }

    @Override
    public String getName() {
      return name;
    }

    /** Returns only the name, so that the claims stay out of logs. */
    @Override
    public String toString() {
      return name;
    }
  }
}
