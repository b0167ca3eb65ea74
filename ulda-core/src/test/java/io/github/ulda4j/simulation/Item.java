package io.github.ulda4j.simulation;

import io.github.ulda4j.internal.protocol.Entry;

/**
 * One entry of a write. Its witness is an array of its own, by which storage can tell whose it is.
 */
record Item(Entry entry, Witness witness) {
  /** A null payload makes a deletion. */
  Item(long id, Witness witness, byte[] payload) {
    this(new Entry(id, witness.bytes().clone(), payload), witness);
  }

  long id() {
    return entry.id();
  }

  byte[] payload() {
    return entry.payload();
  }

  boolean deletes() {
    return payload() == null;
  }

  @Override
  public String toString() {
    return id() + ":" + witness + (deletes() ? " deleted" : " " + entry.size() + "B");
  }
}
