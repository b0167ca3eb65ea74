package io.github.ulda4j.jetty.internal.host;

import io.github.ulda4j.internal.session.LoginSource;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP session that a connection's handshake came with. The connection lasts while a session
 * with that ID exists and still holds its {@link LoginAttributes}. Subclasses know where sessions
 * are kept.
 */
abstract class SessionLogin implements LoginSource {
  /**
   * A session as it is kept now.
   *
   * @param attribute gives an attribute's value, or null
   * @param isCopy whether the values may have been through a store since the handshake
   * @param end when it expires if nobody uses it, or null if it never does
   */
  record Kept(
      Function<String, @Nullable Object> attribute, boolean isCopy, @Nullable Instant end) {}

  final LoginAttributes attributes;
  private @Nullable Instant knownEnd;

  SessionLogin(LoginAttributes attributes, int maxInactiveSeconds) {
    this.attributes = attributes;
    knownEnd = endAfter(Instant.now(), Duration.ofSeconds(maxInactiveSeconds));
  }

  /**
   * Returns the session, or null if it is gone.
   *
   * @param touch whether to count this as a request in the session. If not, its end must not move.
   */
  abstract @Nullable Kept find(boolean touch) throws Exception;

  @Override
  public final State check(boolean used) throws Exception {
    Kept kept = find(used);
    Instant now = Instant.now();
    if (kept == null || !attributes.areIn(kept.attribute(), kept.isCopy())) {
      // No store says why a session is gone, but only a logout ends it before its time.
      return knownEnd != null && !now.isBefore(knownEnd) ? State.EXPIRED : State.REVOKED;
    }
    Instant end = kept.end();
    knownEnd = end;
    return end == null ? State.VALID : State.lasting(Duration.between(now, end));
  }

  static @Nullable Instant endAfter(Instant lastUse, Duration maxInactive) {
    return maxInactive.isZero() || maxInactive.isNegative() ? null : lastUse.plus(maxInactive);
  }
}
