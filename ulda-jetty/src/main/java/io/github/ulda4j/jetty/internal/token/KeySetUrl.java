package io.github.ulda4j.jetty.internal.token;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.source.JWKSetCacheRefreshEvaluator;
import com.nimbusds.jose.jwk.source.JWKSetRetrievalException;
import com.nimbusds.jose.jwk.source.JWKSetSource;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.BoundedInputStream;
import com.nimbusds.jose.util.IOUtils;
import com.nimbusds.jose.util.JSONObjectUtils;
import io.github.ulda4j.internal.concurrency.Log;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.text.ParseException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a key set for Nimbus's cache. Nimbus's own source gives up the whole set for one broken
 * key, and follows neither a 308 nor a redirect from http to https. The JDK's {@code HttpClient}
 * would follow them, but refuses host names with an underscore, which containers often have.
 *
 * <p>A failure's message is a fixed phrase or an HTTP status, because the URL may hold a secret.
 */
final class KeySetUrl implements JWKSetSource<SecurityContext> {
  private static final int MAX_BYTES = 1 << 20;
  private static final int MAX_REDIRECTS = 5;

  private final URL url;
  private final int timeoutMillis;
  private final Log log;
  private volatile JWKSet latest = new JWKSet();

  KeySetUrl(URI url, Duration timeout, Log log) {
    this.url = webUrl(url);
    this.timeoutMillis = (int) timeout.toMillis();
    this.log = log;
  }

  private static URL webUrl(URI url) {
    String rule = "the JWKS URL must begin with https:// or http:// and a host";
    if (!String.valueOf(url.getScheme()).matches("(?i)https?") || url.getRawAuthority() == null) {
      throw new IllegalArgumentException(rule);
    }
    try {
      return url.toURL();
    } catch (MalformedURLException quotesTheUrl) {
      throw new IllegalArgumentException(rule);
    }
  }

  @Override
  public JWKSet getJWKSet(
      JWKSetCacheRefreshEvaluator cache, long now, @Nullable SecurityContext context)
      throws JWKSetRetrievalException {
    try {
      JWKSet fetched = parse(fetch(url, MAX_REDIRECTS));
      latest = fetched;
      return fetched;
    } catch (ParseException notJson) {
      throw failure("the answer is not a key set");
    } catch (IOException | IllegalArgumentException unreachable) {
      throw failure(unreachable.getClass().getSimpleName());
    }
  }

  /** Returns what the last fetch that succeeded brought. */
  List<JWK> latestKeys() {
    return latest.getKeys();
  }

  private String fetch(URL from, int redirectsLeft) throws IOException, JWKSetRetrievalException {
    HttpURLConnection connection = (HttpURLConnection) from.openConnection();
    try {
      connection.setConnectTimeout(timeoutMillis);
      connection.setReadTimeout(timeoutMillis);
      connection.setInstanceFollowRedirects(false);
      int status = connection.getResponseCode();
      if (status / 100 == 2) {
        return IOUtils.readInputStreamToString(
            new BoundedInputStream(connection.getInputStream(), MAX_BYTES), UTF_8);
      }
      String location = connection.getHeaderField("Location");
      if (status / 100 != 3 || location == null) {
        throw failure("HTTP " + status);
      }
      if (redirectsLeft == 0) {
        throw failure("too many redirects");
      }
      URL next = webUrl(URI.create(from.toString()).resolve(location));
      if (from.getProtocol().equals("https") && !next.getProtocol().equals("https")) {
        throw failure("a redirect from https to http");
      }
      return fetch(next, redirectsLeft - 1);
    } finally {
      connection.disconnect();
    }
  }

  /** A key that cannot be parsed is passed over, as section 5 of RFC 7517 asks. */
  private JWKSet parse(String json) throws ParseException {
    Map<String, Object> set = JSONObjectUtils.parse(json);
    if (set == null || !(set.get("keys") instanceof List<?> entries)) {
      throw new ParseException("no keys", 0);
    }
    List<JWK> keys = new ArrayList<>();
    for (Object entry : entries) {
      try {
        @SuppressWarnings("unchecked") // An entry that is no JSON object is caught below.
        Map<String, Object> key = (Map<String, Object>) entry;
        keys.add(JWK.parse(key));
      } catch (ParseException | RuntimeException broken) {
        log.warn("Passed over a key at the JWKS URL that cannot be parsed");
      }
    }
    return new JWKSet(keys);
  }

  private static JWKSetRetrievalException failure(String reason) {
    return new JWKSetRetrievalException(reason, null);
  }

  @Override
  public void close() {
    // Each fetch closes its own connection.
  }
}
