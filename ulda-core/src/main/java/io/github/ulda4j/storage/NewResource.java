package io.github.ulda4j.storage;

import io.github.ulda4j.Quota;
import org.jspecify.annotations.Nullable;

/**
 * A record that has no ID yet.
 *
 * @param witness the first link of its hash chain, of 1 to 167 bytes
 * @param payload its ciphertext, which may be empty
 * @param owner its owner, or null for none
 * @param quota that owner's quota
 */
public record NewResource(byte[] witness, byte[] payload, @Nullable String owner, Quota quota) {
  /** A record that has no owner. */
  public NewResource(byte[] witness, byte[] payload) {
    this(witness, payload, null, Quota.UNLIMITED);
  }

  /** Returns the same record with another payload. A decorator uses this to keep its owner. */
  public NewResource withPayload(byte[] other) {
    return new NewResource(witness, other, owner, quota);
  }

  @Override
  public String toString() {
    return "NewResource[" + payload.length + " bytes]";
  }
}
