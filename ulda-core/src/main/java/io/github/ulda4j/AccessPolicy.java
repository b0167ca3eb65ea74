package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

/**
 * Allows or denies each create, read, update and delete, staged ones too, and learns how each
 * allowed write ended.
 *
 * <p>For a command, every method runs while it holds its records' turn and before the client is
 * answered. That turn is this server's alone, so another server may write the records meanwhile. A
 * method may block, which delays only commands on the same records. Each yes to a write is followed
 * by exactly one call of {@link #committed} or {@link #failed}.
 *
 * <p>Before a watcher is sent a change, the policy is {@linkplain Access#isRecheck asked again}
 * whether it may read those records. That question holds no turn and delays only that watcher. A
 * denial or an exception closes its connection.
 *
 * <p>With {@link Ownership}, a write may be described by what the server last knew of its records.
 * If that proves stale, the answer is dropped, a yes with a call of {@link #failed}, and the policy
 * is asked once more.
 */
@FunctionalInterface
public interface AccessPolicy {
  /**
   * Returns whether the command may run. It is asked about absent records too, so the {@code
   * invalid_proof} of a denial does not reveal whether they exist. If it throws, the client gets
   * {@code storage_error}.
   */
  boolean permits(Access access) throws Exception;

  /**
   * Returns the answer with its code, and is what the server calls. By default it asks {@link
   * #permits}; an {@link AccessRule} answers itself.
   */
  default Decision decide(Access access) throws Exception {
    return permits(access) ? Decision.allow() : Decision.deny(ErrorCode.INVALID_PROOF);
  }

  /**
   * Returns whether the records must be looked up before this policy is asked, as they always are
   * with {@link Ownership}. That costs each read one more call to storage. The default is false.
   */
  default boolean needsStoredRecords() {
    return false;
  }

  /**
   * Reports a durable write. Created records now have their IDs. An exception is logged and does
   * not undo the write.
   */
  default void committed(Access access) throws Exception {}

  /**
   * Reports a permitted write that was not confirmed.
   *
   * @param access what was passed to {@link #permits}
   * @param maybeWritten true if storage failed in a way that leaves the outcome unknown
   */
  default void failed(Access access, boolean maybeWritten) throws Exception {}

  /**
   * Returns a policy that permits what both permit. {@code next} is asked only once this one has
   * agreed. If it then denies a write or throws, this one hears {@link #failed}.
   */
  default AccessPolicy and(AccessPolicy next) {
    return new BothAccessPolicies(this, requireNonNull(next, "next"));
  }
}
