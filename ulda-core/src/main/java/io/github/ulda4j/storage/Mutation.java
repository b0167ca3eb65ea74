package io.github.ulda4j.storage;

/** A compare-and-set write to one record. */
public sealed interface Mutation {
  /** Returns the record's ID. */
  long id();

  /**
   * Returns what must still be stored: what {@link StorageAdapter#readWitnesses} gave, or what this
   * server last wrote.
   */
  StoredWitness expected();

  /**
   * Replaces a record's witness and payload.
   *
   * @param id the record's ID
   * @param expected what must still be stored
   * @param witness the new witness
   * @param payload the new payload, which may be empty
   */
  record Update(long id, StoredWitness expected, byte[] witness, byte[] payload)
      implements Mutation {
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
