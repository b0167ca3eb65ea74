package io.github.ulda4j.internal.session;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Something of the host's that a connection's access rests on and that can end, such as its HTTP
 * session or its user's place in a tenant.
 */
@FunctionalInterface
public interface LoginSource {
  /**
   * Asks the host how things stand. It may block, and is never called twice at once.
   *
   * @param used whether the client has sent a command since the last call, which keeps an HTTP
   *     session alive
   */
  State check(boolean used) throws Exception;

  /** Whether there is a sign that the last answer no longer holds. It must not block. */
  default boolean looksChanged() {
    return false;
  }

  /**
   * An answer.
   *
   * @param revoked whether the host has ended it, as by a logout
   * @param left how long it lasts if nobody uses it, or null if time does not end it
   */
  record State(boolean revoked, @Nullable Duration left) {
    public static final State VALID = new State(false, null);
    public static final State REVOKED = new State(true, null);
    public static final State EXPIRED = new State(false, Duration.ZERO);

    public static State validIf(boolean valid) {
      return valid ? VALID : REVOKED;
    }

    public static State lasting(Duration left) {
      return new State(false, left);
    }
  }
}
