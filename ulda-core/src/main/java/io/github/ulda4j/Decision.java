package io.github.ulda4j;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An {@link AccessRule}'s answer. */
public final class Decision {
  private static final Decision ALLOWED = new Decision(null);

  private final @Nullable ErrorCode denial;

  private Decision(@Nullable ErrorCode denial) {
    this.denial = denial;
  }

  /** Lets the command run. */
  public static Decision allow() {
    return ALLOWED;
  }

  /**
   * Refuses the command with that code: {@link ErrorCode#NOT_READY} says "later", {@link
   * ErrorCode#INVALID_PROOF} says "never", and {@link ErrorCode#NOT_FOUND} hides a record.
   */
  public static Decision deny(ErrorCode code) {
    return new Decision(requireNonNull(code, "code"));
  }

  /** Returns the code with which the command is refused, if it is. */
  public Optional<ErrorCode> denial() {
    return Optional.ofNullable(denial);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Decision that && denial == that.denial;
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(denial);
  }

  @Override
  public String toString() {
    return denial == null ? "allow" : "deny " + denial.wireName();
  }
}
