package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import org.jspecify.annotations.Nullable;

/** Ends a command with an error code, before anything has been written. */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;
  private final @Nullable String setting;

  private Refusal(ErrorCode code, @Nullable String setting) {
    super(code.wireName(), null, false, false);
    this.code = code;
    this.setting = setting;
  }

  public static Refusal of(ErrorCode code) {
    return new Refusal(code, null);
  }

  /** A {@code too_large} that a setting caused. */
  public static Refusal over(Limit limit) {
    return new Refusal(ErrorCode.TOO_LARGE, "Limit." + limit);
  }

  /** A {@code too_large} for a command that was held back, and found no room in time. */
  public static Refusal heldInVain(Limit limit) {
    return new Refusal(ErrorCode.TOO_LARGE, "Limit." + limit + " within Timeout.OVERLOAD_WAIT");
  }

  /** A {@code too_large} for a payload that the storage says it cannot hold. */
  public static Refusal overStorageLimit() {
    return new Refusal(ErrorCode.TOO_LARGE, "StorageAdapter.maxRecordBytes()");
  }

  /** A {@code not_ready} for a command that waited in vain for room in a budget. */
  public static Refusal waitedFor(Limit limit) {
    return new Refusal(ErrorCode.NOT_READY, "Limit." + limit);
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

  /** Returns the name of the setting that caused it, for the log. */
  public @Nullable String setting() {
    return setting;
  }
}
