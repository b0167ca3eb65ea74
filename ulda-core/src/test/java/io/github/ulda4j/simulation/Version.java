package io.github.ulda4j.simulation;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Resource;
import java.util.Arrays;

/**
 * One state in the history of a record.
 *
 * @param payload null once the record is deleted
 * @param writer null for a record that was there from the start
 */
record Version(long id, int number, Witness witness, byte[] payload, Op writer) {
  boolean isDeletion() {
    return payload == null;
  }

  boolean hasWitness(byte[] bytes) {
    return !isDeletion() && Arrays.equals(bytes, witness.bytes());
  }

  boolean matches(Resource resource) {
    return resource.id() == id
        && hasWitness(resource.witness())
        && Arrays.equals(resource.payload(), payload);
  }

  boolean matches(Change change) {
    return change instanceof Change.Updated updated
        ? matches(updated.resource())
        : change.id() == id && isDeletion();
  }

  Change toChange() {
    return isDeletion()
        ? new Change.Deleted(id, number)
        : new Change.Updated(new Resource(id, witness.bytes(), payload, number));
  }

  @Override
  public String toString() {
    return id + "v" + number;
  }
}
