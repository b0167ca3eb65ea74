package io.github.ulda4j.testkit;

import io.github.ulda4j.Action;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.internal.protocol.ProofCandidate;
import java.security.Principal;
import org.jspecify.annotations.Nullable;

/** Makes a {@link ProofVerifier.Candidate}, to test a verifier without a server. */
public final class CandidateBuilder {
  private @Nullable Principal principal;
  private Action action = Action.UPDATE;
  private long id = 1;
  private String connectionId = "test";
  private byte[] storedWitness = {0};
  private byte[] witness = {1};
  private byte[] payload = {};

  /** Starts with an anonymous update of record 1 to an empty payload. */
  public CandidateBuilder() {}

  /** Sets who sends the command. */
  public CandidateBuilder principal(Principal principal) {
    this.principal = principal;
    return this;
  }

  /** Sets whether it is an update or a deletion. */
  public CandidateBuilder action(Action action) {
    this.action = action;
    return this;
  }

  /** Sets the record's ID. */
  public CandidateBuilder id(long id) {
    this.id = id;
    return this;
  }

  /** Sets the record's current witness. */
  public CandidateBuilder storedWitness(byte[] storedWitness) {
    this.storedWitness = storedWitness;
    return this;
  }

  /** Sets the witness that continues it. */
  public CandidateBuilder witness(byte[] witness) {
    this.witness = witness;
    return this;
  }

  /** Sets the new payload. */
  public CandidateBuilder payload(byte[] payload) {
    this.payload = payload;
    return this;
  }

  /** Sets the connection's ID. The default is {@code test}. */
  public CandidateBuilder connectionId(String connectionId) {
    this.connectionId = connectionId;
    return this;
  }

  /** Returns the candidate. */
  public ProofVerifier.Candidate build() {
    return new ProofCandidate(connectionId, principal, action, id, storedWitness, witness, payload);
  }
}
