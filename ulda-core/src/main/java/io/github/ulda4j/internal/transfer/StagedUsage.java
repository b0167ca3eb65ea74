package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.OwnerUsage;

/**
 * What an upload would do to one owner's usage. It refuses only an upload that could not be
 * committed as things stand, whatever its later steps bring; the commit checks again.
 */
final class StagedUsage {
  private long stagedBytes;
  private long replacedBytes;

  /** Counts a payload, and the one that it replaces. */
  void add(long size, long replaced) {
    stagedBytes += size;
    replacedBytes += replaced;
  }

  /** Whether it is larger than what it replaces. If not, it fits any quota. */
  boolean grows() {
    return stagedBytes > replacedBytes;
  }

  /**
   * {@code mayFreeMore} says that later steps could still shrink or delete the owner's resources.
   */
  boolean fits(OwnerUsage usage, Quota quota, boolean mayFreeMore) {
    long kept = mayFreeMore ? 0 : usage.bytes() - replacedBytes;
    return kept + stagedBytes <= Math.max(quota.bytes(), usage.bytes());
  }
}
