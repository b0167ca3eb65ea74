package io.github.ulda4j.jetty.internal.token;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jwt.JWTClaimsSet;
import java.io.IOException;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A token that a client has shown, and the checks on it. Nimbus parses it and checks its signature.
 * The claims are compared here, so that each failure has words of its own for the log.
 */
public final class Token {
  /** OAuth providers give their access tokens the second type, which is from RFC 9068. */
  private static final Pattern LOGIN_TYPE = Pattern.compile("(?i)(application/)?(jwt|at\\+jwt)");

  /** How far an issuer's clock may be ahead of ours. */
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

  /** Some issuers write the year 9999 for "never". A time beyond it is not in seconds. */
  private static final long LAST_SECOND = Instant.parse("+10000-01-02T00:00:00Z").getEpochSecond();

  private final JWSObject signed;
  private final Map<String, @Nullable Object> json;
  private final JWTClaimsSet claims;

  private Token(JWSObject signed) throws IOException, ParseException {
    this.signed = signed;
    this.json = ExactJson.parseObject(signed.getPayload().toString());
    this.claims = JWTClaimsSet.parse(json);
  }

  public static Token parse(String text) throws Rejection {
    if (text.regionMatches(true, 0, "Bearer ", 0, "Bearer ".length())) {
      throw new Rejection("it begins with \"Bearer \", which belongs only in an HTTP header");
    }
    Token token;
    try {
      token = new Token(JWSObject.parse(text));
    } catch (IOException | ParseException | RuntimeException malformed) {
      throw new Rejection("it is not a signed JWT with well-formed claims");
    }
    JOSEObjectType type = token.signed.getHeader().getType();
    if (type != null && !LOGIN_TYPE.matcher(type.getType()).matches()) {
      throw new Rejection("its typ is neither JWT nor at+jwt");
    }
    return token;
  }

  /** Returns the key that signed it. */
  public Keys.Key requireSignatureOf(Keys keys) throws Rejection, KeySourceException {
    return keys.candidatesFor(signed.getHeader()).stream()
        .filter(key -> isSignedFor(key.verifier()))
        .findFirst()
        .orElseThrow(() -> new Rejection("its signature does not match the key"));
  }

  private boolean isSignedFor(JWSVerifier verifier) {
    try {
      return signed.verify(verifier);
    } catch (JOSEException keyOfAnotherCurve) {
      return false;
    }
  }

  public void requireAudienceAmong(List<String> audiences) throws Rejection {
    List<String> named = claims.getAudience();
    if (named.isEmpty() && json.get("client_id") instanceof String client) {
      named = List.of(client);
    }
    if (audiences.stream().noneMatch(named::contains)) {
      throw new Rejection("its aud, or its client_id if it has no aud, is none of " + audiences);
    }
  }

  public void requireStartedBy(Instant now) throws Rejection {
    Instant start = time("nbf");
    if (start != null && start.isAfter(now.plus(CLOCK_SKEW))) {
      throw new Rejection("its nbf is more than a minute ahead of this server's clock");
    }
  }

  public @Nullable Instant expiry() throws Rejection {
    return time("exp");
  }

  /** Reads the claim as it was written, because Nimbus's conversion to a date can overflow. */
  private @Nullable Instant time(String claim) throws Rejection {
    if (!(json.get(claim) instanceof Number seconds)) {
      return null;
    }
    if (Math.abs(seconds.doubleValue()) > LAST_SECOND) {
      throw new Rejection("its " + claim + " is too large for seconds; is it in milliseconds?");
    }
    return Instant.ofEpochSecond((long) seconds.doubleValue());
  }

  String subject() throws Rejection {
    String subject = claims.getSubject();
    if (subject == null || subject.isEmpty()) {
      throw new Rejection("it has no sub");
    }
    // Decoding replaces every stray byte with this character, which would make two names one.
    if (subject.contains("\uFFFD")) {
      throw new Rejection("its sub is not UTF-8");
    }
    return subject;
  }

  @Nullable String issuer() {
    return claims.getIssuer();
  }

  public Map<String, Object> claims() {
    return claims.toJSONObject();
  }
}
