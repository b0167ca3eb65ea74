package io.github.ulda4j.jetty.internal.transport;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Finds when the JWT in a handshake's {@code Authorization} header expires, since the servlet API
 * gives a host's login no way to say so. The token is not verified: that is the host's job, and
 * what is read here can only shorten a connection.
 */
final class BearerToken {
  private static final JsonFactory JSON = new JsonFactory();

  /** A host that lets in a token which expired longer ago than this does not go by that token. */
  private static final Duration MOST_CLOCK_SKEW = Duration.ofMinutes(5);

  private BearerToken() {}

  /** Returns null unless the header holds a JWT with an expiry that the host may be enforcing. */
  static @Nullable Instant expiryOf(@Nullable String authorization) {
    String[] parts = authorization == null ? new String[0] : authorization.split("\\.", -1);
    if (parts.length != 3) {
      return null;
    }
    try (JsonParser claims = JSON.createParser(Base64.getUrlDecoder().decode(parts[1]))) {
      boolean isObject = claims.nextToken() == JsonToken.START_OBJECT;
      while (isObject && claims.nextToken() == JsonToken.FIELD_NAME) {
        String name = claims.currentName();
        if (claims.nextToken().isNumeric() && name.equals("exp")) {
          Instant expiry = Instant.ofEpochMilli((long) (claims.getDoubleValue() * 1000));
          return expiry.isBefore(Instant.now().minus(MOST_CLOCK_SKEW)) ? null : expiry;
        }
        claims.skipChildren();
      }
      return null;
    } catch (IOException | IllegalArgumentException notAJwt) {
      return null;
    }
  }
}
