package io.github.ulda4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.Principal;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives each new record an owner, which storage keeps in the same commit. It is immutable.
 *
 * <pre>{@code
 * builder.ownership(Ownership.byPrincipalName().withQuota(Quota.ofBytes(100 << 20)));
 * }</pre>
 *
 * <p>A connection with no principal owns nothing and cannot create. A record from before ownership
 * has no owner, and is open to whoever knows its ID until an administrator assigns one.
 */
public final class Ownership {
  private static final int MAX_OWNER_BYTES = 512;

  private static final Function<Principal, String> NAME = Principal::getName;

  private final Function<? super Principal, String> owners;
  private final Sharing sharing;
  private final Function<String, Quota> quotas;
  private final @Nullable Quota fixedQuota;

  private Ownership(
      Function<? super Principal, String> owners,
      Sharing sharing,
      Function<String, Quota> quotas,
      @Nullable Quota fixedQuota) {
    this.owners = requireNonNull(owners, "owners");
    this.sharing = requireNonNull(sharing, "sharing");
    this.quotas = requireNonNull(quotas, "quotas");
    this.fixedQuota = fixedQuota;
  }

  /** Makes the principal's name the owner, with no sharing and no quota. */
  public static Ownership byPrincipalName() {
    return by(NAME);
  }

  /**
   * Takes the owner, such as a tenant, from a function of the principal. It may block. It is asked
   * when a client connects, and again while the connection is in use, so that nothing is accepted
   * or sent on an answer that is over ten seconds old. If it throws, or its answer changes, the
   * connection is closed and its client tries again. An answer that is not {@linkplain
   * #requireValidOwner valid} refuses the client.
   */
  public static Ownership by(Function<? super Principal, String> owners) {
    return new Ownership(owners, Sharing.NONE, owner -> Quota.UNLIMITED, Quota.UNLIMITED);
  }

  /** Returns this with other sharing. The default is {@link Sharing#NONE}. */
  public Ownership withSharing(Sharing sharing) {
    return new Ownership(owners, sharing, quotas, fixedQuota);
  }

  /** Returns this with one quota for every owner. */
  public Ownership withQuota(Quota quota) {
    return new Ownership(owners, sharing, owner -> quota, requireNonNull(quota, "quota"));
  }

  /**
   * Returns this with a quota for each owner. The function is a plugin, asked for each write that
   * grows a record: it may block, and if it throws, the client gets {@code storage_error}.
   */
  public Ownership withQuotas(Function<String, Quota> quotas) {
    return new Ownership(owners, sharing, quotas, null);
  }

  /** Returns the owner for whom a principal acts. */
  public String ownerOf(Principal principal) {
    return requireValidOwner(owners.apply(principal));
  }

  /** Returns whether a function of the host's chooses owners, so that its answer can change. */
  public boolean asksForOwners() {
    return !owners.equals(NAME);
  }

  /** Returns what others may do with an owner's records. */
  public Sharing sharing() {
    return sharing;
  }

  /** Returns an owner's quota. */
  public Quota quotaOf(String owner) {
    return requireNonNull(quotas.apply(owner), "quota");
  }

  /** Returns the quota of every owner, unless a function chooses it. */
  public Optional<Quota> fixedQuota() {
    return Optional.ofNullable(fixedQuota);
  }

  /**
   * Returns the name if every storage keeps it as it is. Names are compared exactly.
   *
   * @throws IllegalArgumentException unless it is 1 to 512 bytes of UTF-8 with no control character
   */
  public static String requireValidOwner(String owner) {
    if (owner.isEmpty()
        || owner.getBytes(UTF_8).length > MAX_OWNER_BYTES
        || owner
            .codePoints()
            .anyMatch(
                c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)) {
      throw new IllegalArgumentException(
          "an owner must be 1 to 512 bytes of UTF-8 with no control character");
    }
    return owner;
  }
}
