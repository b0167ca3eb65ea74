package io.github.ulda4j.storage;

/**
 * The part of a record that a write is checked against.
 *
 * @param witness the latest link of the record's hash chain
 * @param version as in {@link Resource#version()}
 */
public record StoredWitness(byte[] witness, long version) {
  /** A witness of storage that keeps no versions. */
  public StoredWitness(byte[] witness) {
    this(witness, 0);
  }
}
