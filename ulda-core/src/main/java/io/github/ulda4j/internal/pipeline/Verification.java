package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.Quota;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProofCandidate;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks each entry of a write, in order: first its witness, then the host's proof rule. */
final class Verification {
  private static final byte[] NO_PAYLOAD = {};

  private final WitnessVerifier witnesses;
  private final @Nullable ProofVerifier proofs;
  private final ChangeFeed.Listener author;

  /** {@code author} marks the mutations as this server's own, which its feed need not report. */
  Verification(Settings settings, ChangeFeed.Listener author) {
    this.author = author;
    witnesses = settings.witnessVerifier();
    proofs = settings.proofVerifier();
  }

  /** Whether only our own verifier runs, which never blocks and has no effect but its verdict. */
  boolean isBuiltIn() {
    return WitnessVerifier.compactV1().equals(witnesses) && proofs == null;
  }

  /** Returns the mutations that the entries have earned. */
  List<Mutation> verify(
      Session writer,
      List<Entry> entries,
      List<StoredWitness> stored,
      Function<String, Quota> quotas)
      throws Exception {
    List<Mutation> batch = new ArrayList<>(entries.size());
    for (Entry entry : entries) {
      StoredWitness current = stored.get(batch.size());
      byte[] payload = entry.payload();
      checkWitness(current.witness(), entry.witness());
      if (proofs != null
          && !proofs.verify(
              new ProofCandidate(
                  writer.id(),
                  writer.principal(),
                  entry.action(),
                  entry.id(),
                  current.witness(),
                  entry.witness(),
                  payload == null ? NO_PAYLOAD : payload))) {
        throw Refusal.of(ErrorCode.INVALID_PROOF, RefusalReason.PROOF_VERIFIER);
      }
      String owner = current.owner();
      Quota quota = owner == null ? Quota.UNLIMITED : quotas.apply(owner);
      batch.add(
          payload == null
              ? new Mutation.Delete(
                  entry.id(),
                  current,
                  Mutation.Delete.Kind.ORDINARY,
                  author,
                  writer.principalName())
              : new Mutation.Update(
                  entry.id(),
                  current,
                  entry.witness(),
                  payload,
                  quota,
                  author,
                  Lifetime.unchanged(),
                  writer.principalName()));
    }
    return batch;
  }

  private void checkWitness(byte[] stored, byte[] candidate) throws Exception {
    WitnessVerifier.Verdict verdict = requireNonNull(witnesses.verify(stored, candidate));
    if (verdict != WitnessVerifier.Verdict.ACCEPTED) {
      throw verdict == WitnessVerifier.Verdict.CONFLICT
          ? Refusal.of(ErrorCode.CONFLICT, RefusalReason.WITNESS_CONFLICT)
          : Refusal.of(ErrorCode.INVALID_WITNESS, RefusalReason.WITNESS_MALFORMED);
    }
  }
}
