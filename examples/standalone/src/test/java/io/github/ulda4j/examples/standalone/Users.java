package io.github.ulda4j.examples.standalone;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.github.ulda4j.testkit.UldaClient;

/** Clients of a server that has a login. */
final class Users {
  static final String SECRET = "hunter2-".repeat(4);

  private Users() {}

  static ServerProcess.Launcher serverWithLogin(String... options) {
    return ServerProcess.with(options).environment("ULDA_JWT_SECRET", SECRET);
  }

  static JWTClaimsSet.Builder claims(String user) {
    return new JWTClaimsSet.Builder().subject(user);
  }

  static UldaClient logIn(ServerProcess server, String user) {
    return logIn(server, claims(user));
  }

  static UldaClient logIn(ServerProcess server, JWTClaimsSet.Builder claims) {
    SignedJWT token = new SignedJWT(new JWSHeader(JWSAlgorithm.HS256), claims.build());
    try {
      token.sign(new MACSigner(SECRET));
    } catch (JOSEException e) {
      throw new AssertionError(e);
    }
    return UldaClient.builder(server.url())
        .auth("token", token.serialize())
        .timeout(ServerProcess.PATIENCE)
        .connect();
  }
}
