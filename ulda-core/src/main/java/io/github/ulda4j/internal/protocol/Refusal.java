package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import org.jspecify.annotations.Nullable;

/**
 * Ends a command before anything has been written, with a code for the client and a reason for the
 * host.
 */
public final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;
  private final RefusalReason reason;
  private final @Nullable Limit limit;
  private final @Nullable String setting;

  private Refusal(
      ErrorCode code, RefusalReason reason, @Nullable Limit limit, @Nullable String setting) {
    super(code.wireName(), null, false, false);
    this.code = code;
    this.reason = reason;
    this.limit = limit;
    this.setting = setting;
  }

  private Refusal(ErrorCode code, RefusalReason reason, Limit limit) {
    this(code, reason, limit, "Limit." + limit);
  }

  public static Refusal of(ErrorCode code, RefusalReason reason) {
    return new Refusal(code, reason, null, null);
  }

  public static Refusal malformed() {
    return of(ErrorCode.INVALID_REQUEST, RefusalReason.MALFORMED);
  }

  /** A {@code too_large} for a size or a count that the protocol fixes. */
  public static Refusal overProtocolLimit() {
    return of(ErrorCode.TOO_LARGE, RefusalReason.PROTOCOL_LIMIT);
  }

  /** A {@code too_large} for a command that a setting would never let through. */
  public static Refusal over(Limit limit) {
    return new Refusal(ErrorCode.TOO_LARGE, RefusalReason.LIMIT, limit);
  }

  /** A {@code too_large} for a budget that others have filled. */
  public static Refusal noRoomIn(Limit limit) {
    return new Refusal(ErrorCode.TOO_LARGE, RefusalReason.OVERLOAD, limit);
  }

  /** A {@code too_large} for a command that was held back, and found no room in time. */
  public static Refusal heldInVain(Limit limit) {
    return new Refusal(
        ErrorCode.TOO_LARGE,
        RefusalReason.OVERLOAD,
        limit,
        "Limit." + limit + " within Timeout.OVERLOAD_WAIT");
  }

  /** A {@code too_large} for a payload that the storage says it cannot hold. */
  public static Refusal overStorageLimit() {
    return new Refusal(
        ErrorCode.TOO_LARGE, RefusalReason.STORAGE_LIMIT, null, "StorageAdapter.maxRecordBytes()");
  }

  /** A {@code not_ready} for a command that waited in vain for room in a budget. */
  public static Refusal waitedFor(Limit limit) {
    return new Refusal(ErrorCode.NOT_READY, RefusalReason.OVERLOAD, limit);
  }

  /** Refuses with {@code invalid_request} unless the condition holds. */
  public static void requireValid(boolean condition) throws Refusal {
    if (!condition) {
      throw malformed();
    }
  }

  public ErrorCode code() {
    return code;
  }

  public RefusalReason reason() {
    return reason;
  }

  public @Nullable Limit limit() {
    return limit;
  }

  /** Returns the name of the setting that caused it, for the log. */
  public @Nullable String setting() {
    return setting;
  }
}
