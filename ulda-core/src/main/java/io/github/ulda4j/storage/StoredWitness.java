package io.github.ulda4j.storage;

import org.jspecify.annotations.Nullable;

/**
 * The part of a record that a write is checked against.
 *
 * @param witness the latest link of the record's hash chain
 * @param version as in {@link Resource#version()}
 * @param metadata its owner and size, from storage that has {@link OwnershipStorage}
 */
public record StoredWitness(byte[] witness, long version, @Nullable Metadata metadata) {
  /** A witness of storage that keeps no owners. */
  public StoredWitness(byte[] witness, long version) {
    this(witness, version, null);
  }

  /** Returns the record's owner, if it is known to have one. */
  public @Nullable String owner() {
    return metadata == null ? null : metadata.owner();
  }

  /** A witness of storage that keeps no versions. */
  public StoredWitness(byte[] witness) {
    this(witness, 0);
  }
}
