package io.github.ulda4j.jetty;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.Payload;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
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

  /** Signs claims exactly as they are written. */
  static String sign(JWSHeader header, byte[] claims, JWSSigner signer) throws JOSEException {
    JWSObject token = new JWSObject(header, new Payload(claims));
    token.sign(signer);
    return token.serialize();
  }

  /** Returns what is logged while the work runs. */
  static String logOf(Callable<?> work) throws Exception {
    PrintStream original = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      work.call();
    } finally {
      System.setErr(original);
    }
    return log.toString(UTF_8);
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
            "test",
            Map.of(),
            Map.of(),
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 1),
            null,
            Map.of(),
            Collections.<String, @Nullable Object>singletonMap("token", token)));
  }

  private record Client(
      String connectionId,
      Map<String, List<String>> headers,
      Map<String, String> cookies,
      SocketAddress remoteAddress,
      @Nullable Principal user,
      Map<String, Object> session,
      Map<String, @Nullable Object> auth)
      implements Handshake {}
}
