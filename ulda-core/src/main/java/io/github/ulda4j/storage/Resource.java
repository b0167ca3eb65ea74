package io.github.ulda4j.storage;

/**
 * A stored record.
 *
 * @param id its positive ID
 * @param witness the latest link of its hash chain
 * @param payload its ciphertext
 * @param version how often it has been updated; only storage with a {@link ChangeFeed} has to count
 */
public record Resource(long id, byte[] witness, byte[] payload, long version) {
  /** A record of storage that keeps no versions. */
  public Resource(long id, byte[] witness, byte[] payload) {
    this(id, witness, payload, 0);
  }

  @Override
  public String toString() {
    return "Resource[" + payload.length + " bytes]";
  }
}
