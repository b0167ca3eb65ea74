package io.github.ulda4j.jetty.internal.token;

import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.KeySourceException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** The keys with which an issuer signs. */
public interface Keys {
  /**
   * Returns each key that may have signed a token with this header.
   *
   * @throws Rejection if there is no such key
   * @throws KeySourceException if the keys cannot be fetched for now
   */
  List<Key> candidatesFor(JWSHeader header) throws Rejection, KeySourceException;

  /**
   * One key.
   *
   * @param isCurrent says whether the issuer still stands by the key, if it can be withdrawn
   */
  record Key(JWSVerifier verifier, @Nullable Callable<Boolean> isCurrent) {}
}
