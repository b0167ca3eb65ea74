package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Quota;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.stages.publish.ChangeOrder;
import io.github.ulda4j.internal.stages.publish.KnownWitnesses;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An update or a mixed delete: look up the stored witnesses, verify, compare-and-set, announce. */
final class UpdateOperation extends WriteOperation {
  /** How often a write is tried while other servers keep changing its resources first. */
  private static final int MAX_ROUNDS = 4;

  private static final long PAUSE_NANOS_PER_ENTRY = 50;

  private List<StoredWitness> stored = List.of();

  /**
   * Whether {@link #stored} is from {@link KnownWitnesses}. Such guesses may let the write through,
   * but never refuse it.
   */
  private boolean guessing;

  /** Ends the write for what a plugin held against the guesses, once a lookup confirms them. */
  private @Nullable Step objection;

  /** How often the witnesses have been looked up. */
  private int rounds;

  UpdateOperation(Request request, List<Entry> entries) {
    super(request, entries);
  }

  @Override
  protected void takeTurn() {
    afterOthers(super::takeTurn);
  }

  @Override
  void begin() throws Refusal {
    if (!context.owners.policyNeedsLookup()) {
      authorizeWrite(this::guessOrLookUp);
    } else if (guess()) {
      authorizeWrite(this::verify);
    } else {
      startRound(this::authorizeFound);
    }
  }

  private void guessOrLookUp() {
    if (guess()) {
      verify();
    } else {
      startRound(this::checkFound);
    }
  }

  /**
   * Returns whether the write can go on without a lookup. A lookup also finds an outage while the
   * write can still be refused, with no outcome in doubt. So it is skipped only if storage has just
   * answered.
   */
  private boolean guess() {
    if (!isOrdinary() || !context.storage.hasJustAnswered()) {
      return false;
    }
    List<StoredWitness> guesses = context.known.guess(ids);
    guessing = !guesses.isEmpty() && context.owners.acceptsGuesses(session, guesses);
    if (guessing) {
      stored = guesses;
      found = Collections.unmodifiableList(guesses);
    }
    return guessing;
  }

  private void startRound(Step next) {
    rounds++;
    guessing = false;
    lookUp(next);
  }

  private void checkGuesses() throws Refusal {
    KnownWitnesses.Verdict verdict = context.known.compare(stored, found);
    if (verdict == KnownWitnesses.Verdict.OTHER_SIZE) {
      context.known.stopGuessing();
    }
    boolean right = verdict == KnownWitnesses.Verdict.RIGHT;
    if (right && objection != null) {
      objection.run();
    } else if (!right && context.owners.policyNeedsLookup()) {
      stored = List.of();
      withdrawPermission(this::authorizeFound);
    } else {
      checkFound();
    }
  }

  private void authorizeFound() throws Refusal {
    authorizeWrite(this::checkFound);
  }

  private void checkFound() throws Refusal {
    List<StoredWitness> before = stored;
    stored = requireAllFound();
    if (!context.owners.mayWrite(session, stored)) {
      throw Refusal.of(ErrorCode.INVALID_PROOF, RefusalReason.NOT_OWNER);
    }
    if (context.owners.policyNeedsLookup()) {
      // The policy is not asked in every round, and its yes was for the owners that it saw.
      for (int i = 0; i < before.size(); i++) {
        if (!Objects.equals(before.get(i).owner(), stored.get(i).owner())) {
          throw Refusal.of(ErrorCode.CONFLICT, RefusalReason.CONTENDED);
        }
      }
    }
    verify();
  }

  private Set<String> growingOwners() {
    Set<String> owners = new HashSet<>();
    for (int i = 0; i < ids.length; i++) {
      Metadata before = stored.get(i).metadata();
      if (before != null && before.owner() != null && entries.get(i).size() > before.size()) {
        owners.add(before.owner());
      }
    }
    return owners;
  }

  private void verify() {
    findQuotas(this::growingOwners, this::verify);
  }

  private void verify(Function<String, Quota> quotas) {
    Callable<List<Mutation>> check =
        () -> context.verification.verify(session, entries, stored, quotas);
    Consumer<List<Mutation>> onPassed = batch -> resume(() -> addLifetimes(batch));
    Consumer<Throwable> onFailure = failure -> resume(() -> reject("A verifier", failure));
    if (context.verification.isBuiltIn()) {
      context.lock.offload(Runnable::run, check, onPassed, onFailure);
    } else {
      request.askPlugin(check, onPassed, onFailure);
    }
  }

  @Override
  void reject(String plugin, Throwable failure) {
    if (guessing) {
      objection = () -> super.reject(plugin, failure);
      startRound(this::checkGuesses);
    } else {
      super.reject(plugin, failure);
    }
  }

  private void addLifetimes(List<Mutation> batch) {
    LifetimePolicy policy = context.settings.lifetimes();
    if (policy == null) {
      apply(batch);
      return;
    }
    findLifetimes(
        policy,
        lifetimes -> {
          for (int i = 0; i < ids.length; i++) {
            if (batch.get(i) instanceof Mutation.Update update) {
              batch.set(i, update.withLifetime(lifetimes.get(i)));
            }
          }
          apply(batch);
        });
  }

  private void apply(List<Mutation> batch) {
    ChangeOrder.Claim claim = claimOrder(ids);
    storage()
        .apply(
            batch,
            bytes,
            applied -> resume(applied ? () -> awaitOrder(claim) : this::retry),
            this::writeFailed);
  }

  private void retry() throws Refusal {
    releaseOrder();
    if (rounds == MAX_ROUNDS) {
      throw Refusal.of(ErrorCode.CONFLICT, RefusalReason.CONTENDED);
    }
    startRound(guessing ? this::checkGuesses : this::checkFound);
  }

  private void awaitOrder(ChangeOrder.Claim claim) {
    alertSweeper();
    long[] versions = new long[ids.length];
    Arrays.setAll(versions, i -> stored.get(i).version());
    claim.found(versions, () -> committed(() -> afterOthers(this::announce)));
  }

  /** Each pass over a large commit holds the lock for milliseconds, so others go in between. */
  private void afterOthers(Step next) {
    if (isOrdinary()) {
      resume(next);
    } else {
      context.lock.after(PAUSE_NANOS_PER_ENTRY * ids.length, () -> resume(next));
    }
  }

  private boolean isOrdinary() {
    return ids.length <= ProtocolLimits.MAX_ENTRIES;
  }

  /** A new owner can write before this server has heard that the resource changed hands. */
  private void dropStrangers(long id, @Nullable String owner) {
    if (owner != null) {
      for (Session watcher : context.subscriptions.watchers(id)) {
        if (context.owners.hides(owner, watcher)) {
          watcher.closeAfterOutput(
              CloseReason.REVOKED, "a record that it watched has another owner now");
        }
      }
    }
  }

  private void announce() {
    List<Change> commit = new ArrayList<>(ids.length);
    for (int i = 0; i < ids.length; i++) {
      Entry entry = entries.get(i);
      byte[] payload = entry.payload();
      dropStrangers(entry.id(), stored.get(i).owner());
      long version = stored.get(i).version() + 1;
      if (payload == null) {
        commit.add(new Change.Deleted(entry.id(), version));
      } else {
        Resource resource =
            new Resource(entry.id(), entry.witness(), payload, version, stored.get(i).owner());
        commit.add(new Change.Updated(resource));
        subscribe(entry.id(), version, resource.owner());
        if (isOrdinary()) {
          context.known.learn(resource);
        }
      }
    }
    afterOthers(() -> publish(commit));
  }

  private void publish(List<Change> commit) {
    releaseReservedOutput();
    context.publisher.publishThen(
        commit, session, () -> afterOthers(() -> succeed(new Reply.Ok())));
  }
}
