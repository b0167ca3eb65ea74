package io.github.ulda4j.storage;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.Quota;
import org.jspecify.annotations.Nullable;

/** A compare-and-set write to one record. */
public sealed interface Mutation {
  /** Returns the record's ID. */
  long id();

  /**
   * Returns what must still be stored: what {@link StorageAdapter#readWitnesses} gave, or what this
   * server last read, wrote or heard from the feed.
   */
  StoredWitness expected();

  /**
   * Returns the listener of the server whose client made this write, or null for a write of the
   * host's. A feed asks {@link ChangeFeed.Listener#isOwn} rather than this.
   */
  ChangeFeed.@Nullable Listener author();

  /** Returns the name of the principal whose client made this write, if there is one. */
  @Nullable String principal();

  /**
   * Returns whether the record must have {@linkplain ExpiryStorage expired} for this to apply. For
   * any other mutation it must not have.
   */
  default boolean expectsExpired() {
    return false;
  }

  /**
   * Replaces a record's witness and payload.
   *
   * @param id the record's ID
   * @param expected what must still be stored
   * @param witness the new witness
   * @param payload the new payload, which may be empty
   * @param quota the quota of the record's owner
   * @param author as in {@link Mutation#author()}
   * @param lifetime when the record is to expire, in storage that has {@link ExpiryStorage}
   * @param principal as in {@link Mutation#principal()}
   */
  record Update(
      long id,
      StoredWitness expected,
      byte[] witness,
      byte[] payload,
      Quota quota,
      ChangeFeed.@Nullable Listener author,
      Lifetime lifetime,
      @Nullable String principal)
      implements Mutation {
    /** An update of the host's. */
    public Update(long id, StoredWitness expected, byte[] witness, byte[] payload, Quota quota) {
      this(id, expected, witness, payload, quota, null, Lifetime.unchanged(), null);
    }

    /** An update of the host's that no quota limits. */
    public Update(long id, StoredWitness expected, byte[] witness, byte[] payload) {
      this(id, expected, witness, payload, Quota.UNLIMITED);
    }

    /** Returns the same update with another payload. A decorator uses this to keep the rest. */
    public Update withPayload(byte[] other) {
      return new Update(id, expected, witness, other, quota, author, lifetime, principal);
    }

    /** Returns the same update with another lifetime. */
    public Update withLifetime(Lifetime other) {
      return new Update(id, expected, witness, payload, quota, author, other, principal);
    }

    @Override
    public String toString() {
      return "Update[" + payload.length + " bytes]";
    }
  }

  /**
   * Removes a record.
   *
   * @param id the record's ID
   * @param expected what must still be stored
   * @param kind when it applies. Unless that is ordinary, all the mutations of its call share it.
   * @param author as in {@link Mutation#author()}
   * @param principal as in {@link Mutation#principal()}
   */
  record Delete(
      long id,
      StoredWitness expected,
      Kind kind,
      ChangeFeed.@Nullable Listener author,
      @Nullable String principal)
      implements Mutation {
    /** A deletion of the host's that applies only to what it expects. */
    public Delete(long id, StoredWitness expected) {
      this(id, expected, Kind.ORDINARY, null, null);
    }

    /** Returns an administrator's deletion. */
    public static Delete forced(long id, StoredWitness expected) {
      return new Delete(id, expected, Kind.FORCED, null, null);
    }

    /** Returns the deletion of a record that has expired. */
    public static Delete expired(long id, StoredWitness expected) {
      return new Delete(id, expected, Kind.EXPIRED, null, null);
    }

    /** Returns whether its kind is {@link Kind#FORCED}. */
    public boolean forced() {
      return kind == Kind.FORCED;
    }

    @Override
    public boolean expectsExpired() {
      return kind == Kind.EXPIRED;
    }

    /** When a deletion applies. */
    public enum Kind {
      /** It applies only to what it expects. */
      ORDINARY,
      /**
       * It is an administrator's, which other servers' writes must not hold off. Storage with a
       * {@link ChangeFeed} applies it if the record exists and still has the expected owner,
       * whatever its witness, version and size have become. Other storage may compare as usual.
       */
      FORCED,
      /** It applies only to a record that has {@linkplain ExpiryStorage expired}. */
      EXPIRED
    }

    @Override
    public String toString() {
      return "Delete";
    }
  }
}
