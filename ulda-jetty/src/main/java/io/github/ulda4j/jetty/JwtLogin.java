package io.github.ulda4j.jetty;

import com.nimbusds.jose.KeySourceException;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.jetty.internal.token.Issuers;
import io.github.ulda4j.jetty.internal.token.Keys;
import io.github.ulda4j.jetty.internal.token.PublishedKeys;
import io.github.ulda4j.jetty.internal.token.Rejection;
import io.github.ulda4j.jetty.internal.token.SecretKeys;
import io.github.ulda4j.jetty.internal.token.Token;
import java.net.URI;
import java.security.Principal;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Admits a client whose {@code auth.token} is a signed JSON Web Token. The token's {@code sub} is
 * the name of its {@link User}, and its {@code exp}, if it has one, ends the connection. It is
 * immutable, and needs {@code com.nimbusds:nimbus-jose-jwt} among the host's dependencies.
 *
 * <pre>{@code
 * builder
 *     .connectionPolicy(JwtLogin.ofJwks(keysUrl).withIssuer(issuer).withAudience("notes"))
 *     .ownership(Ownership.byPrincipalName());
 * }</pre>
 *
 * <p>A refused client is told {@code Missing token}, {@code Invalid token} or {@code Expired
 * token}, and the log names the check that failed. While the keys cannot be fetched, clients are
 * made to {@linkplain Admission#retryLater try again}.
 */
public final class JwtLogin implements ConnectionPolicy {
  private static final Admission MISSING = Admission.refuse("Missing token");
  private static final Admission INVALID = Admission.refuse("Invalid token");
  private static final Admission EXPIRED = Admission.refuse("Expired token");

  private final Log log = new Log();
  private final Issuers issuers;

  /** This is empty if any audience will do, and null until the host has chosen. */
  private final @Nullable List<String> audiences;

  JwtLogin(Issuers issuers, @Nullable List<String> audiences) {
    this.issuers = issuers;
    this.audiences = audiences;
  }

  /**
   * Accepts only tokens that are signed with HS256 and this secret, taken as UTF-8. Any issuer and
   * audience will do, unless you name them.
   *
   * @throws IllegalArgumentException if the secret is shorter than 32 bytes, is a public key, or
   *     only refers to a secret, as a path or a placeholder does
   */
  public static JwtLogin ofSecret(String secret) {
    return ofSecrets(secret);
  }

  /** Like {@link #ofSecret}, with any of these secrets. A rotation needs the new and the old. */
  public static JwtLogin ofSecrets(String... secrets) {
    Keys keys = new SecretKeys(requireSome("secret", secrets));
    return new JwtLogin(new Issuers(keys).any(), List.of());
  }

  /**
   * Accepts only tokens that are signed with an RSA, elliptic-curve or EdDSA key of the set at this
   * URL. The set is fetched for the first token, after five minutes, and for a token that names an
   * unknown key, but at most twice in ten seconds. While the URL fails, the last set serves for an
   * hour. A key that is no longer in the set ends the connections whose tokens it signed.
   *
   * <p>A provider may sign the tokens of all its customers and applications with the same keys. The
   * builder therefore refuses this login until it has an {@linkplain #withIssuer issuer} and an
   * {@linkplain #withAudience audience}, or has been told that any will do.
   *
   * @throws IllegalArgumentException unless it is an {@code https} or {@code http} URL
   */
  public static JwtLogin ofJwks(URI url) {
    return new JwtLogin(new Issuers(new PublishedKeys(url)), null);
  }

  /** Returns a login that requires this {@code iss}. */
  public JwtLogin withIssuer(String issuer) {
    return withIssuers(issuer);
  }

  /**
   * Returns a login that requires one of these as the {@code iss}. With several, also call {@link
   * #withPlainNames}.
   */
  public JwtLogin withIssuers(String... issuers) {
    return new JwtLogin(this.issuers.only(requireSome("issuer", issuers)), audiences);
  }

  /**
   * Returns a login that also accepts an issuer with published keys of its own. Those keys sign for
   * no other issuer. Call it after {@link #withIssuer}, and also call {@link #withPlainNames}.
   */
  public JwtLogin orIssuer(String issuer, URI jwksUrl) {
    return new JwtLogin(issuers.plus(issuer, new PublishedKeys(jwksUrl)), audiences);
  }

  /** Returns a login that ignores the {@code iss}, for keys that sign for your users alone. */
  public JwtLogin withAnyIssuer() {
    return new JwtLogin(issuers.any(), audiences);
  }

  /**
   * Returns a login that names the users of these issuers by their {@code sub} alone, and those of
   * every other as {@code ISSUER|SUB}. Two issuers may give one {@code sub} to different people, so
   * a login with several must make this choice.
   *
   * @param issuers none, to keep all apart; the one whose users own records already; or several at
   *     which the same {@code sub} is the same person
   */
  public JwtLogin withPlainNames(String... issuers) {
    return new JwtLogin(this.issuers.withPlainNames(List.of(issuers)), audiences);
  }

  /**
   * Returns a login that requires this among the {@code aud}. In a token with no {@code aud}, such
   * as an access token of Amazon Cognito, the {@code client_id} takes its place.
   */
  public JwtLogin withAudience(String audience) {
    return withAudiences(audience);
  }

  /** Like {@link #withAudience}, with any of these audiences. */
  public JwtLogin withAudiences(String... audiences) {
    return new JwtLogin(issuers, requireSome("audience", audiences));
  }

  /** Returns a login that also accepts the tokens that were made for other applications. */
  public JwtLogin withAnyAudience() {
    return new JwtLogin(issuers, List.of());
  }

  private static List<String> requireSome(String what, String[] values) {
    if (values.length == 0) {
      throw new IllegalArgumentException("at least one " + what + " is required");
    }
    return List.of(values);
  }

  /** Throws if the host has yet to make a choice that has no safe default. */
  void requireComplete() {
    if (!issuers.areChosen()) {
      throw new IllegalArgumentException(
          "published keys may sign for the provider's other customers too:"
              + " call withIssuer, or withAnyIssuer if any will do");
    }
    if (audiences == null) {
      throw new IllegalArgumentException(
          "published keys may sign for the provider's other applications too:"
              + " call withAudience, or withAnyAudience if any will do");
    }
    issuers.requireChoiceOfNames();
  }

  @Override
  public Admission admit(Handshake handshake) {
    // The builder cannot see a login that the host calls from a policy of its own.
    requireComplete();
    if (!(handshake.auth().get("token") instanceof String text)) {
      return refuse(handshake, MISSING, "auth.token is missing, or is not a string");
    }
    try {
      return admit(handshake, Token.parse(text));
    } catch (Rejection rejection) {
      return refuse(handshake, INVALID, rejection.check());
    } catch (KeySourceException noKeys) {
      return refuse(handshake, Admission.retryLater(), "its key cannot be fetched for now");
    }
  }

  private Admission admit(Handshake handshake, Token token) throws Rejection, KeySourceException {
    Keys.Key key = token.requireSignatureOf(issuers.keysFor(token));
    if (audiences != null && !audiences.isEmpty()) {
      token.requireAudienceAmong(audiences);
    }
    Instant now = Instant.now();
    token.requireStartedBy(now);
    User user = new User(issuers.nameIn(token), token.claims());
    Instant expiry = token.expiry();
    return expiry == null || expiry.isAfter(now)
        ? new Admission.Accepted(user, expiry, key.isCurrent())
        : refuse(handshake, EXPIRED, "its exp has passed");
  }

  private Admission refuse(Handshake handshake, Admission refusal, String check) {
    log.about(handshake.connectionId()).info("Refused a token: " + check);
    return refusal;
  }

  /**
   * The principal of a client with a valid token.
   *
   * @param name the token's {@code sub}, after its issuer if {@link #withPlainNames} says so
   * @param claims all its claims, as strings, numbers, booleans, lists and maps. A number is a
   *     {@code Long} or a {@code Double}, or a {@code BigDecimal} if those would lose digits.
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
