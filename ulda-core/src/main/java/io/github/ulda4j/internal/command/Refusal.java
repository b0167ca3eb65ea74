package io.github.ulda4j.internal.command;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import org.jspecify.annotations.Nullable;

/** Ends a command with an error code, before anything has been written. */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;
  private final @Nullable Limit limit;

  private Refusal(ErrorCode code, @Nullable Limit limit) {
    super(code.wireName(), null, false, false);
    this.code = code;
    this.limit = limit;
  }

  public static Refusal of(ErrorCode code) {
    return new Refusal(code, null);
  }

  /** A {@code too_large} that a setting caused. */
  public static Refusal over(Limit limit) {
    return new Refusal(ErrorCode.TOO_LARGE, limit);
  }

  /** A {@code not_ready} for a command that waited in vain for room in a budget. */
  public static Refusal waitedFor(Limit limit) {
    return new Refusal(ErrorCode.NOT_READY, limit);
  }

  /** Refuses with {@code invalid_request} unless the condition holds. */
  public static void requireValid(boolean condition) throws Refusal {
    if (!condition) {
      throw of(ErrorCode.INVALID_REQUEST);
    }
  }

  public ErrorCode code() {
    return code;
  }

  public @Nullable Limit limit() {
    return limit;
  }
}
