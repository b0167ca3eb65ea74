package io.github.ulda4j.storage;

import org.jspecify.annotations.Nullable;

/**
 * A stored record.
 *
 * @param id its positive ID
 * @param witness the latest link of its hash chain
 * @param payload its ciphertext
 * @param version how often it has been updated; only storage with a {@link ChangeFeed} has to count
 * @param owner its owner, if it has one; a feed may leave it out
 */
public record Resource(
    long id, byte[] witness, byte[] payload, long version, @Nullable String owner) {
  /** A record that has no owner. */
  public Resource(long id, byte[] witness, byte[] payload, long version) {
    this(id, witness, payload, version, null);
  }

  /** A record of storage that keeps no versions. */
  public Resource(long id, byte[] witness, byte[] payload) {
    this(id, witness, payload, 0);
  }

  /** Returns the same record with another payload, as a decorator may need. */
  public Resource withPayload(byte[] other) {
    return new Resource(id, witness, other, version, owner);
  }

  @Override
  public String toString() {
    return "Resource[" + payload.length + " bytes]";
  }
}
