package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Action;
import io.github.ulda4j.ProofVerifier;
import java.security.Principal;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link ProofVerifier.Candidate}. */
public record ProofCandidate(
    String connectionId,
    @Nullable Principal principal,
    Action action,
    long id,
    byte[] storedWitness,
    byte[] witness,
    byte[] payload)
    implements ProofVerifier.Candidate {
  @Override
  public String toString() {
    return "Candidate[" + action + ", " + payload.length + " bytes]";
  }
}
