package io.github.ulda4j;

/** What a command does to a record. */
public enum Action {
  /** Stores a new record. */
  CREATE,
  /** Returns a record and subscribes to it. */
  READ,
  /** Replaces a record's witness and payload. */
  UPDATE,
  /** Removes a record. */
  DELETE
}
