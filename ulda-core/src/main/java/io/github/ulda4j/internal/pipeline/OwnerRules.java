package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.StoredWitness;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a session may see and write under {@link Ownership}. In a server without ownership,
 * a session may use every resource that has no owner.
 */
public final class OwnerRules {

  private final @Nullable Ownership ownership;
  private final boolean policyNeedsLookup;
  private final Sharing sharing;

  OwnerRules(Settings settings) {
    AccessPolicy policy = settings.accessPolicy();

    this.ownership = settings.ownership();
    this.sharing = ownership == null ? Sharing.NONE : ownership.sharing();
    this.policyNeedsLookup = policy != null && (ownership != null || policy.needsStoredRecords());
  }

  public boolean isOn() {
    return ownership != null;
  }

  /** Whether the resources must be looked up before the host's policy is asked. */
  boolean policyNeedsLookup() {
    return policyNeedsLookup;
  }

  /** Whether a stranger must learn nothing of a resource, not even its size. */
  boolean hidesResources() {
    return isOn() && sharing == Sharing.NONE;
  }

  public boolean hasQuotas() {
    return ownership != null && !ownership.fixedQuota().equals(Optional.of(Quota.UNLIMITED));
  }

  /** Whether it is for the policy to say if a stranger may know of a resource. */
  public boolean leavesStrangersToPolicy() {
    return policyNeedsLookup && sharing != Sharing.NONE;
  }

  /** Whether storage has left out the owner, so that the resource might be anyone's. */
  public boolean lacksOwner(@Nullable StoredWitness stored) {
    return ownership != null && stored != null && stored.metadata() == null;
  }

  /** Whether that owner's resources look absent to the session. */
  boolean hides(@Nullable String owner, Session session) {
    return sharing == Sharing.NONE && isStranger(session, owner);
  }

  public boolean mayWrite(Session session, List<StoredWitness> stored) {
    if (sharing != Sharing.WRITE && sharing != Sharing.BY_POLICY) {
      for (StoredWitness current : stored) {
        if (isStranger(session, current.owner())) {
          return false;
        }
      }
    }
    return true;
  }

  /**
   * Whether a write may go on with these guesses. A policy is shown none of a resource that has no
   * owner, since only with an owner does every storage count versions and compare sizes.
   */
  boolean acceptsGuesses(Session session, List<StoredWitness> guesses) {
    return mayWrite(session, guesses)
        && !(policyNeedsLookup && guesses.stream().anyMatch(guess -> guess.owner() == null));
  }

  /** Returns the owner of the session's new resources. */
  public @Nullable String creator(Session session) throws Refusal {
    if (ownership != null && session.owner() == null) {
      throw Refusal.of(ErrorCode.INVALID_PROOF, RefusalReason.ANONYMOUS);
    }
    return session.owner();
  }

  /**
   * Finds the quotas of some owners, off the lock if the host's function chooses them.
   *
   * @param owners is called only in that case; the result covers at least these
   */
  void findQuotas(
      Request request,
      Supplier<Set<String>> owners,
      Consumer<Function<String, Quota>> onFound,
      Consumer<Throwable> onFailure) {
    Ownership chooser = ownership;
    Quota fixed = chooser == null ? Quota.UNLIMITED : chooser.fixedQuota().orElse(null);
    Set<String> wanted = fixed == null ? owners.get() : Set.of();
    if (wanted.isEmpty()) {
      Quota same = fixed == null ? Quota.UNLIMITED : fixed;
      onFound.accept(owner -> same);
      return;
    }
    request.askPlugin(
        () ->
            wanted.stream()
                .collect(Collectors.toMap(owner -> owner, requireNonNull(chooser)::quotaOf)),
        found -> onFound.accept(owner -> found.getOrDefault(owner, Quota.UNLIMITED)),
        onFailure);
  }

  public static boolean isStranger(Session session, @Nullable String owner) {
    return owner != null && !owner.equals(session.owner());
  }
}
