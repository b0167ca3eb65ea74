package io.github.ulda4j.storage;

/**
 * A storage failure that says what became of the write. Its message is logged as it is, so it must
 * hold no ID, witness, payload or password. Of any other exception, the server logs only the types
 * and stack frames.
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

  private StorageException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  /** Returns a failure of kind {@link Kind#UNAVAILABLE}. */
  public static StorageException unavailable(String message) {
    return new StorageException(Kind.UNAVAILABLE, message);
  }

  /** Returns a failure of kind {@link Kind#FULL}. */
  public static StorageException full(String message) {
    return new StorageException(Kind.FULL, message);
  }

  /** Returns a failure of kind {@link Kind#ROLLED_BACK}. */
  public static StorageException rolledBack(String message) {
    return new StorageException(Kind.ROLLED_BACK, message);
  }

  /** Returns a failure of kind {@link Kind#UNKNOWN}. */
  public static StorageException unknown(String message) {
    return new StorageException(Kind.UNKNOWN, message);
  }

  /** Returns what is known about the failed call. */
  public Kind kind() {
    return kind;
  }
}
