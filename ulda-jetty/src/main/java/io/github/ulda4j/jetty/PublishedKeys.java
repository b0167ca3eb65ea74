package io.github.ulda4j.jetty;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.source.JWKSetParseException;
import com.nimbusds.jose.jwk.source.JWKSetRetrievalException;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.OutageTolerantJWKSetSource.OutageEvent;
import com.nimbusds.jose.proc.JWSKeySelector;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.security.Key;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The public keys at a JWKS URL. They are fetched on the caller's thread, and cached. */
final class PublishedKeys implements JWSKeySelector<SecurityContext> {
  private static final Logger LOG = LoggerFactory.getLogger(JwtLogin.class);
  private static final int MAX_SET_BYTES = 1 << 20;

  private final JWSVerificationKeySelector<SecurityContext> selector;

  /**
   * @param timeout the wait for a connection, and for each read
   * @param cached how long a set serves before it is fetched again
   * @param window the time in which there are at most two fetches
   * @param outage how long a set serves while fetches fail
   */
  record Timing(Duration timeout, Duration cached, Duration window, Duration outage) {
    static final Timing DEFAULT =
        new Timing(
            Duration.ofSeconds(3),
            Duration.ofMinutes(5),
            Duration.ofSeconds(10),
            Duration.ofHours(1));
  }

  PublishedKeys(URI url, Timing timing) {
    int timeout = (int) timing.timeout().toMillis();
    JWKSource<SecurityContext> source =
        JWKSourceBuilder.create(
                webUrl(url), new DefaultResourceRetriever(timeout, timeout, MAX_SET_BYTES))
            .cache(timing.cached().toMillis(), JWKSourceBuilder.DEFAULT_CACHE_REFRESH_TIMEOUT)
            // Refreshing ahead would start a thread that nobody stops.
            .refreshAheadCache(false)
            .rateLimited(timing.window().toMillis())
            .outageTolerant(
                timing.outage().toMillis(),
                event -> warn(((OutageEvent<?>) event).getException(), "the last ones still serve"))
            .build();
    // HMAC is left out, because anyone could sign with a key that is published.
    Set<JWSAlgorithm> algorithms = new HashSet<>(JWSAlgorithm.Family.RSA);
    algorithms.addAll(List.of(JWSAlgorithm.ES256, JWSAlgorithm.ES384, JWSAlgorithm.ES512));
    selector = new JWSVerificationKeySelector<>(algorithms, source);
  }

  @Override
  public List<Key> selectJWSKeys(JWSHeader header, @Nullable SecurityContext context)
      throws KeySourceException {
    try {
      return selector.selectJWSKeys(header, context);
    } catch (JWKSetRetrievalException | JWKSetParseException failure) {
      warn(failure, "nobody can log in");
      throw failure;
    }
  }

  /** Only the kind of failure is logged, because its message can quote a secret in the URL. */
  private static void warn(Exception failure, String consequence) {
    Throwable cause = failure.getCause() == null ? failure : failure.getCause();
    LOG.warn(
        "Could not fetch the keys at the JWKS URL ({}); {}",
        cause.getClass().getSimpleName(),
        consequence);
  }

  private static URL webUrl(URI url) {
    String rule = "the JWKS URL must begin with https:// or http:// and a host";
    if (!("https".equals(url.getScheme()) || "http".equals(url.getScheme()))
        || url.getRawAuthority() == null) {
      throw new IllegalArgumentException(rule);
    }
    try {
      return url.toURL();
    } catch (MalformedURLException quotesTheUrl) {
      throw new IllegalArgumentException(rule);
    }
  }
}
