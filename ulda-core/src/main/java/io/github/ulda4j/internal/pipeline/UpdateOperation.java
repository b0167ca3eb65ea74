package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Quota;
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
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An update or a mixed delete: look up the stored witnesses, verify, compare-and-set, announce. */
final class UpdateOperation extends WriteOperation {
  /** How often a write is tried while other servers keep changing its resources first. */
  private static final int MAX_ROUNDS = 4;

  private static final long PAUSE_NANOS_PER_ENTRY = 50;

  /** Where the witnesses that the write is verified against came from. */
  private enum Source {
    /** From {@link KnownWitnesses}. They may let the write through, but never refuse it. */
    GUESSED,
    LOOKED_UP
  }

  private List<StoredWitness> stored = List.of();
  private Source source = Source.GUESSED;

  /** How often the witnesses have been looked up. */
  private int rounds;

  /** What a verifier held against the guessed witnesses. It counts once a lookup confirms them. */
  private @Nullable Throwable objection;

  UpdateOperation(Request request, List<Entry> entries) {
    super(request, entries);
  }

  @Override
  void takeTurn() {
    afterOthers(super::takeTurn);
  }

  @Override
  void begin() throws Refusal {
    if (context.owners.policyNeedsLookup()) {
      startRound(() -> authorizeWrite(this::checkFound));
    } else {
      authorizeWrite(this::guessOrLookUp);
    }
  }

  /**
   * A lookup also finds an outage while the write can still be refused, with no outcome in doubt.
   * So it is skipped only if storage has just answered.
   */
  private void guessOrLookUp() {
    boolean mayGuess = isOrdinary() && context.storage.hasJustAnswered();
    stored = mayGuess ? context.known.guess(ids) : List.of();
    if (stored.isEmpty() || !mayWriteAll()) {
      startRound();
    } else {
      found = Collections.unmodifiableList(stored);
      context.owners.findQuotas(
          context.pluginsFor(session),
          this::growingOwners,
          quotas -> resume(() -> verify(quotas)),
          failure -> resume(this::startRound));
    }
  }

  private void startRound() {
    startRound(this::checkFound);
  }

  private void startRound(Step next) {
    rounds++;
    source = Source.LOOKED_UP;
    lookUp(next);
  }

  private void checkFound() throws Refusal {
    List<StoredWitness> before = stored;
    stored = requireAllFound();
    if (!mayWriteAll()) {
      throw Refusal.of(ErrorCode.INVALID_PROOF);
    }
    if (context.owners.policyNeedsLookup()) {
      // The policy is asked only once, and its yes was for the owners that it saw.
      for (int i = 0; i < before.size(); i++) {
        if (!Objects.equals(before.get(i).owner(), stored.get(i).owner())) {
          throw Refusal.of(ErrorCode.CONFLICT);
        }
      }
    }
    Throwable earlier = objection;
    objection = null;
    if (rounds == 1 && !before.isEmpty() && guessedRight(before) && earlier != null) {
      reject(earlier);
    } else {
      findQuotas(this::growingOwners, this::verify);
    }
  }

  private boolean guessedRight(List<StoredWitness> guesses) {
    return IntStream.range(0, ids.length)
        .allMatch(i -> context.known.wasRight(guesses.get(i), stored.get(i)));
  }

  private boolean mayWriteAll() {
    for (StoredWitness current : stored) {
      if (!context.owners.mayWrite(session, current)) {
        return false;
      }
    }
    return true;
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

  private void verify(Function<String, Quota> quotas) {
    context.lock.offload(
        context.verification.isBuiltIn() ? Runnable::run : context.pluginsFor(session),
        () -> context.verification.verify(session.principal(), entries, stored, quotas),
        batch -> resume(() -> apply(batch)),
        failure -> resume(() -> reject(failure)));
  }

  private void reject(Throwable failure) {
    if (source == Source.GUESSED) {
      objection = failure;
      startRound();
    } else if (failure instanceof Refusal refusal) {
      refuse(refusal);
    } else {
      pluginFailed("A verifier", failure);
    }
  }

  private void apply(List<Mutation> batch) {
    ChangeOrder.Claim claim = claimOrder(ids);
    context.storage.apply(
        context.order.markOwn(batch),
        bytes,
        applied -> resume(applied ? () -> awaitOrder(claim) : this::retry),
        this::writeFailed);
  }

  private void retry() throws Refusal {
    releaseOrder();
    if (rounds == MAX_ROUNDS) {
      throw Refusal.of(ErrorCode.CONFLICT);
    }
    startRound();
  }

  private void awaitOrder(ChangeOrder.Claim claim) {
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
          watcher.closeAfterOutput(CloseReason.REVOKED);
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
        subscribe(entry.id(), version);
        if (isOrdinary()) {
          context.known.learn(resource);
        }
      }
    }
    afterOthers(() -> publish(commit));
  }

  private void publish(List<Change> commit) {
    releaseNotificationRoom();
    context.publisher.publishThen(
        commit, session, () -> afterOthers(() -> succeed(new Reply.Ok())));
  }
}
