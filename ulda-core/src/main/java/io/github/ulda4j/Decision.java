package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An {@link AccessRule}'s answer. */
public final class Decision {
  private static final Decision ALLOWED = new Decision(null, Duration.ZERO);
  private static final Duration LONGEST_TRUST = Duration.ofDays(365);

  private final @Nullable ErrorCode denial;
  private final Duration trustedFor;

  private Decision(@Nullable ErrorCode denial, Duration trustedFor) {
    this.denial = denial;
    this.trustedFor = trustedFor;
  }

  /** Lets the command run. */
  public static Decision allow() {
    return ALLOWED;
  }

  /**
   * Like {@link #allow}, for a policy that is costly to ask. As the answer ahead of a notification,
   * it also covers that connection's later notifications of the same records for this long. A
   * client's commands are always asked about.
   *
   * @throws IllegalArgumentException if the time is negative, or longer than 365 days
   */
  public static Decision allowFor(Duration time) {
    if (time.isNegative() || time.compareTo(LONGEST_TRUST) > 0) {
      throw new IllegalArgumentException("the time must be from 0 to 365 days, but is " + time);
    }
    return new Decision(null, time);
  }

  /**
   * Refuses the command with that code: {@link ErrorCode#NOT_READY} says "later", {@link
   * ErrorCode#INVALID_PROOF} says "never", and {@link ErrorCode#NOT_FOUND} hides a record.
   */
  public static Decision deny(ErrorCode code) {
    return new Decision(requireNonNull(code, "code"), Duration.ZERO);
  }

  /** Returns the code with which the command is refused, if it is. */
  public Optional<ErrorCode> denial() {
    return Optional.ofNullable(denial);
  }

  /** Returns the time that was given to {@link #allowFor}, or else zero. */
  public Duration trustedFor() {
    return trustedFor;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Decision that
        && denial == that.denial
        && trustedFor.equals(that.trustedFor);
  }

  @Override
  public int hashCode() {
    return Objects.hash(denial, trustedFor);
  }

  @Override
  public String toString() {
    if (denial != null) {
      return "deny " + denial.wireName();
    }
    return trustedFor.isZero() ? "allow" : "allow for " + trustedFor;
  }
}
