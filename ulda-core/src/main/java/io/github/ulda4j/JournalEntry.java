package io.github.ulda4j;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What one commit did to one record. Whatever the action, the owner's usage changed by {@code size
 * - previousSize} bytes.
 *
 * @param action what happened
 * @param id the record's ID
 * @param version the record's version afterwards: 0 for a create, and one more for each update and
 *     for the deletion
 * @param owner the record's owner, if it has one
 * @param principal the name of the principal whose command it was, or null for a client that has
 *     none, an administrator and an expiry
 * @param size the length of the stored payload afterwards, or 0 if the owner has it no longer
 * @param previousSize that length before, or 0 if the owner did not have it
 * @param time when it was written, in whole milliseconds by the storage's clock
 */
public record JournalEntry(
    Action action,
    long id,
    long version,
    @Nullable String owner,
    @Nullable String principal,
    long size,
    long previousSize,
    Instant time) {

  /** What happened to a record. */
  public enum Action {
    /** It was created. */
    CREATE,
    /** Its witness and payload were replaced. */
    UPDATE,
    /** It was deleted, by a client, by an administrator or because it had expired. */
    DELETE,
    /** An administrator took it from this owner. Its next entry is {@link #ASSIGN}. */
    UNASSIGN,
    /** An administrator gave it to this owner. Its version stays the same. */
    ASSIGN,
    /** It was imported, with the version that it had in the export. */
    IMPORT
  }

  /** Leaves the ID out, because whoever knows it may be able to read the record. */
  @Override
  public String toString() {
    return "JournalEntry[" + action + ", version " + version + ", " + size + " bytes]";
  }
}
