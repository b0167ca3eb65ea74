package io.github.ulda4j.examples.embedded;

import io.github.ulda4j.Action;
import io.github.ulda4j.ProofVerifier;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.SignatureException;

/**
 * Binds an update's payload to its witness, which the protocol does not. The payload must end in
 * the device's Ed25519 signature of the record's ID, the new witness and the rest of the payload.
 */
final class SignedWrites implements ProofVerifier {
  private static final int SIGNATURE_BYTES = 64;

  @Override
  public boolean verify(Candidate candidate) throws GeneralSecurityException {
    if (candidate.action() == Action.DELETE) {
      return true;
    }
    int content = candidate.payload().length - SIGNATURE_BYTES;
    if (content < 0 || !(candidate.principal() instanceof Login login)) {
      return false;
    }
    Signature signature = Signature.getInstance("Ed25519");
    signature.initVerify(login.key());
    signature.update(ByteBuffer.allocate(Long.BYTES).putLong(candidate.id()).flip());
    signature.update(candidate.witness());
    signature.update(candidate.payload(), 0, content);
    try {
      return signature.verify(candidate.payload(), content, SIGNATURE_BYTES);
    } catch (SignatureException malformed) {
      return false;
    }
  }
}
