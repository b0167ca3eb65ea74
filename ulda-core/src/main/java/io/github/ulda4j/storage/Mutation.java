package io.github.ulda4j.storage;

import io.github.ulda4j.Quota;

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
   * Replaces a record's witness and payload.
   *
   * @param id the record's ID
   * @param expected what must still be stored
   * @param witness the new witness
   * @param payload the new payload, which may be empty
   * @param quota the quota of the record's owner
   */
  record Update(long id, StoredWitness expected, byte[] witness, byte[] payload, Quota quota)
      implements Mutation {
    /** An update that no quota limits. */
    public Update(long id, StoredWitness expected, byte[] witness, byte[] payload) {
      this(id, expected, witness, payload, Quota.UNLIMITED);
    }

    /** Returns the same update with another payload. A decorator uses this to keep its quota. */
    public Update withPayload(byte[] other) {
      return new Update(id, expected, witness, other, quota);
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
   */
  record Delete(long id, StoredWitness expected) implements Mutation {
    @Override
    public String toString() {
      return "Delete";
    }
  }
}
