package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

/**
 * Decides whether a candidate witness continues a stored one. Implement it to use a scheme other
 * than {@link #compactV1()}.
 *
 * <p>A verifier may block, which delays only commands on the same records. If it throws, the client
 * gets {@code storage_error}. A candidate is a write credential until it is stored: never log one.
 */
@FunctionalInterface
public interface WitnessVerifier {
  /** The answer for one pair of witnesses. */
  enum Verdict {
    /** The candidate continues the chain. */
    ACCEPTED,
    /** Both are well formed, but the candidate does not continue the chain. */
    CONFLICT,
    /** At least one of them is malformed. */
    MALFORMED
  }

  /** Checks one candidate. It must not change either array. */
  Verdict verify(byte[] stored, byte[] candidate) throws Exception;

  /** Returns a verifier that asks {@code next} about each candidate that this one has accepted. */
  default WitnessVerifier and(WitnessVerifier next) {
    requireNonNull(next, "next");
    return (stored, candidate) -> {
      Verdict verdict = verify(stored, candidate);
      return verdict == Verdict.ACCEPTED ? next.verify(stored, candidate) : verdict;
    };
  }

  /** Returns the default: Compact V1 with five SHA-256 blocks, in modes X and S. */
  static WitnessVerifier compactV1() {
    return CompactV1.INSTANCE;
  }
}
