package io.github.ulda4j.storage;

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

  /**
   * Replaces a record's witness and payload.
   *
   * @param id the record's ID
   * @param expected what must still be stored
   * @param witness the new witness
   * @param payload the new payload, which may be empty
   * @param quota the quota of the record's owner
   * @param author as in {@link Mutation#author()}
   */
  record Update(
      long id,
      StoredWitness expected,
      byte[] witness,
      byte[] payload,
      Quota quota,
      ChangeFeed.@Nullable Listener author)
      implements Mutation {
    /** An update of the host's. */
    public Update(long id, StoredWitness expected, byte[] witness, byte[] payload, Quota quota) {
      this(id, expected, witness, payload, quota, null);
    }

    /** An update of the host's that no quota limits. */
    public Update(long id, StoredWitness expected, byte[] witness, byte[] payload) {
      this(id, expected, witness, payload, Quota.UNLIMITED);
    }

    /** Returns the same update with another payload. A decorator uses this to keep the rest. */
    public Update withPayload(byte[] other) {
      return new Update(id, expected, witness, other, quota, author);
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
   * @param forced whether it is an administrator's, which other servers' writes must not hold off.
   *     Storage with a {@link ChangeFeed} applies it if the record exists and still has the
   *     expected owner, whatever its witness, version and size have become. Other storage may
   *     compare as usual. The mutations of one call are all forced, or none is.
   * @param author as in {@link Mutation#author()}
   */
  record Delete(
      long id, StoredWitness expected, boolean forced, ChangeFeed.@Nullable Listener author)
      implements Mutation {
    /** A deletion of the host's that applies only to what it expects. */
    public Delete(long id, StoredWitness expected) {
      this(id, expected, false, null);
    }

    /** Returns an administrator's deletion. */
    public static Delete forced(long id, StoredWitness expected) {
      return new Delete(id, expected, true, null);
    }

    @Override
    public String toString() {
      return "Delete";
    }
  }
}
