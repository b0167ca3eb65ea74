package io.github.ulda4j.jetty.internal.token;

import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.KeySourceException;
import java.util.List;

/** The keys with which an issuer signs. */
public interface Keys {
  /**
   * Returns a verifier for each key that may have signed a token with this header.
   *
   * @throws Rejection if there is no such key
   * @throws KeySourceException if the keys cannot be fetched for now
   */
  List<JWSVerifier> verifiersFor(JWSHeader header) throws Rejection, KeySourceException;
}
