package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * The host's last word on each entry of an update or delete, asked after the entry's witness has
 * been accepted. The protocol carries no proof of its own, so by default every entry passes.
 *
 * <p>A verifier may block, which delays only commands on the same records. It is asked again if
 * another server changes the record first, and its earlier answer then does not count. If it
 * throws, the client gets {@code storage_error}.
 */
@FunctionalInterface
public interface ProofVerifier {
  /**
   * Returns whether the entry may be written. If not, its whole command gets {@code invalid_proof}.
   */
  boolean verify(Candidate candidate) throws Exception;

  /** Returns a verifier that asks {@code next} about each entry that this one has passed. */
  default ProofVerifier and(ProofVerifier next) {
    requireNonNull(next, "next");
    return candidate -> verify(candidate) && next.verify(candidate);
  }

  /**
   * One entry that is about to be written. Its arrays must not be changed.
   *
   * <p>It may gain methods, so do not implement it. A test makes one with the testkit's {@code
   * CandidateBuilder}.
   */
  interface Candidate {
    /** Returns who sent it, if the connection has a principal. */
    @Nullable Principal principal();

    /** Returns the {@linkplain Access#connectionId ID of the connection} that sent it. */
    String connectionId();

    /** Returns {@link Action#UPDATE} or {@link Action#DELETE}. */
    Action action();

    /** Returns the record's ID. */
    long id();

    /** Returns the record's current witness. */
    byte[] storedWitness();

    /** Returns the witness that continues it. */
    byte[] witness();

    /** Returns the new payload, which is empty for a deletion. */
    byte[] payload();
  }
}
