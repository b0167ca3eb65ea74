package io.github.ulda4j.jetty.internal.token;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.jca.JCAContext;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.util.Base64URL;
import com.nimbusds.jose.util.ByteUtils;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;

/** Checks EdDSA with the JDK. Nimbus's own verifier would make every host depend on Google Tink. */
final class EdDsaVerifier implements JWSVerifier {
  /** What precedes a raw public key in the X.509 encoding that the JDK reads (RFC 8410). */
  private static final Map<Curve, String> X509_PREFIXES =
      Map.of(Curve.Ed25519, "302a300506032b6570032100", Curve.Ed448, "3043300506032b6571033a00");

  private final PublicKey key;

  EdDsaVerifier(OctetKeyPair published) throws JOSEException {
    byte[] prefix = HexFormat.of().parseHex(X509_PREFIXES.getOrDefault(published.getCurve(), ""));
    byte[] encoded = ByteUtils.concat(prefix, published.getDecodedX());
    try {
      key = KeyFactory.getInstance("EdDSA").generatePublic(new X509EncodedKeySpec(encoded));
    } catch (GeneralSecurityException unusable) {
      throw new JOSEException("not an EdDSA key", unusable);
    }
  }

  @Override
  public boolean verify(JWSHeader header, byte[] content, Base64URL signature) {
    try {
      Signature check = Signature.getInstance("EdDSA");
      check.initVerify(key);
      check.update(content);
      // RFC 7515 forbids accepting a critical header that we do not understand.
      return header.getCriticalParams() == null && check.verify(signature.decode());
    } catch (GeneralSecurityException malformed) {
      return false;
    }
  }

  @Override
  public Set<JWSAlgorithm> supportedJWSAlgorithms() {
    return JWSAlgorithm.Family.ED;
  }

  @Override
  public JCAContext getJCAContext() {
    return new JCAContext();
  }
}
