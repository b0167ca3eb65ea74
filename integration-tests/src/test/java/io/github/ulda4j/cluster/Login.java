package io.github.ulda4j.cluster;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;

/** The login of the cluster's servers. */
final class Login {
  static final String SECRET = "cluster-".repeat(4);

  private Login() {}

  static ClientBuilder as(String user, URI server) {
    SignedJWT token =
        new SignedJWT(
            new JWSHeader(JWSAlgorithm.HS256), new JWTClaimsSet.Builder().subject(user).build());
    try {
      token.sign(new MACSigner(SECRET));
    } catch (JOSEException e) {
      throw new AssertionError(e);
    }
    return UldaClient.builder(server).auth("token", token.serialize()).timeout(Cluster.PATIENCE);
  }
}
