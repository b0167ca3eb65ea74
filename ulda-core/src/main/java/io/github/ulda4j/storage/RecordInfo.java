package io.github.ulda4j.storage;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A record in a listing.
 *
 * @param id its ID
 * @param owner its owner, if it has one
 * @param size its payload's length
 * @param version how often it has been updated
 * @param writtenAt when it was last written or assigned, to the millisecond; kept only with an
 *     owner
 * @param rank what a listing by owner is sorted by before the ID. It is the storage's choice, and 0
 *     in other listings and for a record that has no owner.
 * @param expiresAt when it expires, if it does
 * @param fingerprint tells the versions of a record apart that has no owner, since storage need not
 *     count those. An {@code Administration} fills it in, and storage leaves it at 0.
 */
public record RecordInfo(
    long id,
    @Nullable String owner,
    long size,
    long version,
    @Nullable Instant writtenAt,
    long rank,
    @Nullable Instant expiresAt,
    long fingerprint) {
  /** A record that never expires. */
  public RecordInfo(
      long id,
      @Nullable String owner,
      long size,
      long version,
      @Nullable Instant writtenAt,
      long rank) {
    this(id, owner, size, version, writtenAt, rank, null, 0);
  }

  /** A record of rank 0. */
  public RecordInfo(
      long id, @Nullable String owner, long size, long version, @Nullable Instant writtenAt) {
    this(id, owner, size, version, writtenAt, 0);
  }

  /** Returns the same record with an end, or for null with none. */
  public RecordInfo expiringAt(@Nullable Instant end) {
    return new RecordInfo(id, owner, size, version, writtenAt, rank, end, fingerprint);
  }

  @Override
  public String toString() {
    return "RecordInfo[" + size + " bytes]";
  }
}
