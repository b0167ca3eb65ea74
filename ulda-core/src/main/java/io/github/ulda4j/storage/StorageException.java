package io.github.ulda4j.storage;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A storage failure that says what became of the write. Its message is logged as it is, so it must
 * hold no ID, witness, payload or password. Of its cause, as of any other exception, the server
 * logs only the types and stack frames.
 */
public final class StorageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What is known about the failed call. */
  public enum Kind {
    /** The call never reached the storage. The client gets {@code storage_error}. */
    UNAVAILABLE,
    /** There is no room, and nothing was written. The client gets {@code too_large}. */
    FULL,
    /**
     * The write began, and the storage proved that it undid it. The commands of a group run again
     * one by one; a single command is then treated as for {@link #UNKNOWN}.
     */
    ROLLED_BACK,
    /**
     * The write may or may not have been applied. The writer and its records' watchers are
     * disconnected.
     */
    UNKNOWN
  }

  /** What is known about the failed call. */
  private final Kind kind;

  private final transient Set<String> ownersOverQuota;

  private StorageException(Kind kind, String message, @Nullable Throwable cause) {
    this(kind, message, cause, Set.of());
  }

  private StorageException(
      Kind kind, String message, @Nullable Throwable cause, Set<String> ownersOverQuota) {
    super(message, cause);
    this.kind = kind;
    this.ownersOverQuota = ownersOverQuota;
  }

  /**
   * Returns a failure of kind {@link Kind#FULL} for a call that would take these owners past their
   * quotas. The commands of other owners run again together, and nothing is logged.
   */
  public static StorageException overQuota(Set<String> owners) {
    return new StorageException(Kind.FULL, "an owner's quota is used up", null, Set.copyOf(owners));
  }

  /** Returns a failure of kind {@link Kind#UNAVAILABLE}. */
  public static StorageException unavailable(String message) {
    return unavailable(message, null);
  }

  /** Returns a failure of kind {@link Kind#UNAVAILABLE}, with its cause. */
  public static StorageException unavailable(String message, @Nullable Throwable cause) {
    return new StorageException(Kind.UNAVAILABLE, message, cause);
  }

  /** Returns a failure of kind {@link Kind#FULL}. */
  public static StorageException full(String message) {
    return full(message, null);
  }

  /** Returns a failure of kind {@link Kind#FULL}, with its cause. */
  public static StorageException full(String message, @Nullable Throwable cause) {
    return new StorageException(Kind.FULL, message, cause);
  }

  /** Returns a failure of kind {@link Kind#ROLLED_BACK}. */
  public static StorageException rolledBack(String message) {
    return rolledBack(message, null);
  }

  /** Returns a failure of kind {@link Kind#ROLLED_BACK}, with its cause. */
  public static StorageException rolledBack(String message, @Nullable Throwable cause) {
    return new StorageException(Kind.ROLLED_BACK, message, cause);
  }

  /** Returns a failure of kind {@link Kind#UNKNOWN}. */
  public static StorageException unknown(String message) {
    return unknown(message, null);
  }

  /** Returns a failure of kind {@link Kind#UNKNOWN}, with its cause. */
  public static StorageException unknown(String message, @Nullable Throwable cause) {
    return new StorageException(Kind.UNKNOWN, message, cause);
  }

  /** Returns the owners that {@link #overQuota} was given, or else none. */
  public Set<String> ownersOverQuota() {
    return ownersOverQuota;
  }

  /** Returns what is known about the failed call. */
  public Kind kind() {
    return kind;
  }
}
