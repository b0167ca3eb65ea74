package io.github.ulda4j.jetty.internal.token;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.source.JWKSetRetrievalException;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.OutageTolerantJWKSetSource.OutageEvent;
import com.nimbusds.jose.proc.SecurityContext;
import io.github.ulda4j.internal.concurrency.Log;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** The public keys at a JWKS URL. They are fetched on the caller's thread, and cached. */
public final class PublishedKeys implements Keys {
  private final Log log = new Log();
  private final AtomicBoolean renewing = new AtomicBoolean();
  private final KeySetUrl keySet;
  private final JWKSource<SecurityContext> source;

  /**
   * How long the keys are waited for and kept.
   *
   * @param timeout the wait for a connection, and for each read
   * @param cached how long a set serves before it is fetched again
   * @param window the time in which there are at most two fetches
   * @param outage how long a set serves while fetches fail
   */
  public record Timing(Duration timeout, Duration cached, Duration window, Duration outage) {
    static final Timing DEFAULT =
        new Timing(
            Duration.ofSeconds(3),
            Duration.ofMinutes(5),
            Duration.ofSeconds(10),
            Duration.ofHours(1));
  }

  public PublishedKeys(URI url) {
    this(url, Timing.DEFAULT);
  }

  public PublishedKeys(URI url, Timing timing) {
    keySet = new KeySetUrl(url, timing.timeout(), log);
    source =
        JWKSourceBuilder.create(keySet)
            .cache(timing.cached().toMillis(), JWKSourceBuilder.DEFAULT_CACHE_REFRESH_TIMEOUT)
            // Refreshing ahead would start a thread that nobody stops.
            .refreshAheadCache(false)
            .rateLimited(timing.window().toMillis())
            .outageTolerant(
                timing.outage().toMillis(),
                event -> warn(((OutageEvent<?>) event).getException(), "the last ones still serve"))
            .build();
  }

  @Override
  public List<Key> candidatesFor(JWSHeader header) throws Rejection, KeySourceException {
    // HMAC is left out, because anyone could sign with a key that is published.
    if (!JWSAlgorithm.Family.SIGNATURE.contains(header.getAlgorithm())) {
      throw new Rejection("its alg is not RS, PS, ES or EdDSA, which published keys check");
    }
    List<Key> candidates = new ArrayList<>();
    for (JWK key : keysFor(header)) {
      try {
        candidates.add(new Key(verifier(key), () -> isPublished(key)));
      } catch (JOSEException unusable) {
        log.warn("Passed over a key at the JWKS URL that this JVM cannot use");
      }
    }
    if (candidates.isEmpty()) {
      throw new Rejection("no key at the JWKS URL fits its kid and alg");
    }
    return candidates;
  }

  /**
   * Says whether the provider still publishes a key, as far as we know. Every connection asks this,
   * so only one at a time renews the cache, and a slow provider does not hold up the others.
   */
  private boolean isPublished(JWK key) {
    if (renewing.compareAndSet(false, true)) {
      try {
        select(new JWKMatcher.Builder());
      } catch (KeySourceException outage) {
        // An outage withdraws no key, so the last set decides.
      } finally {
        renewing.set(false);
      }
    }
    return keySet.latestKeys().stream()
        .anyMatch(other -> other.getRequiredParams().equals(key.getRequiredParams()));
  }

  private List<JWK> keysFor(JWSHeader header) throws KeySourceException {
    JWKMatcher.Builder matcher = new JWKMatcher.Builder(JWKMatcher.forJWSHeader(header));
    if (header.getX509CertSHA256Thumbprint() != null) {
      // The null matches a key that is published without a thumbprint.
      matcher.x509CertSHA256Thumbprints(header.getX509CertSHA256Thumbprint(), null);
    }
    return select(matcher);
  }

  private List<JWK> select(JWKMatcher.Builder matcher) throws KeySourceException {
    try {
      return source.get(new JWKSelector(matcher.build()), null);
    } catch (JWKSetRetrievalException failure) {
      warn(failure, "nobody can log in");
      throw failure;
    }
  }

  private static JWSVerifier verifier(JWK key) throws JOSEException {
    if (key instanceof RSAKey rsa) {
      return new RSASSAVerifier(rsa);
    }
    return key instanceof ECKey curve
        ? new ECDSAVerifier(curve)
        : new EdDsaVerifier(key.toOctetKeyPair());
  }

  private void warn(Exception failure, String consequence) {
    log.warn(
        "Could not fetch the keys at the JWKS URL (" + failure.getMessage() + "); " + consequence);
  }
}
