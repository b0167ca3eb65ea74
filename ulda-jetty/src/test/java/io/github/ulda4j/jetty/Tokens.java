package io.github.ulda4j.jetty;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Signs tokens, and shows them to a login. */
final class Tokens {
  private Tokens() {}

  static JWTClaimsSet.Builder alice() {
    return new JWTClaimsSet.Builder().subject("alice");
  }

  static String sign(JWSHeader header, JWTClaimsSet.Builder claims, JWSSigner signer)
      throws JOSEException {
    SignedJWT token = new SignedJWT(header, claims.build());
    token.sign(signer);
    return token.serialize();
  }

  /** Returns the name of whom the login admits, or what it tells a client that it refuses. */
  static String answer(JwtLogin login, @Nullable Object token) {
    Admission admission = admit(login, token);
    return admission instanceof Admission.Accepted accepted
        ? String.valueOf(accepted.principal())
        : ((Admission.Refused) admission).message();
  }

  static Admission admit(JwtLogin login, @Nullable Object token) {
    return login.admit(
        new Client(
            Map.of(),
            Map.of(),
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 1),
            null,
            Map.of(),
            Collections.<String, @Nullable Object>singletonMap("token", token)));
  }

  private record Client(
      Map<String, List<String>> headers,
      Map<String, String> cookies,
      SocketAddress remoteAddress,
      @Nullable Principal user,
      Map<String, Object> session,
      Map<String, @Nullable Object> auth)
      implements Handshake {}
}
