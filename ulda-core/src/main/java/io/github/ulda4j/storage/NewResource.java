package io.github.ulda4j.storage;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.Quota;
import org.jspecify.annotations.Nullable;

/**
 * A record that has no ID yet.
 *
 * @param witness the first link of its hash chain, of 1 to 167 bytes
 * @param payload its ciphertext, which may be empty
 * @param owner its owner, or null for none
 * @param quota that owner's quota
 * @param lifetime when it is to expire, in storage that has {@link ExpiryStorage}
 * @param principal the name of the principal whose client creates it, if there is one
 */
public record NewResource(
    byte[] witness,
    byte[] payload,
    @Nullable String owner,
    Quota quota,
    Lifetime lifetime,
    @Nullable String principal) {
  /** A record that never expires. */
  public NewResource(byte[] witness, byte[] payload, @Nullable String owner, Quota quota) {
    this(witness, payload, owner, quota, Lifetime.unchanged(), null);
  }

  /** A record that has no owner. */
  public NewResource(byte[] witness, byte[] payload) {
    this(witness, payload, null, Quota.UNLIMITED);
  }

  /** Returns the same record with another payload. A decorator uses this to keep the rest. */
  public NewResource withPayload(byte[] other) {
    return new NewResource(witness, other, owner, quota, lifetime, principal);
  }

  /** Returns the same record with another lifetime. */
  public NewResource withLifetime(Lifetime other) {
    return new NewResource(witness, payload, owner, quota, other, principal);
  }

  @Override
  public String toString() {
    return "NewResource[" + payload.length + " bytes]";
  }
}
