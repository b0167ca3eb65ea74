package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Action;
import io.github.ulda4j.internal.heap.HeapCost;
import org.jspecify.annotations.Nullable;

/**
 * One resource of a write.
 *
 * @param id the resource's ID, or {@link #NEW}
 * @param payload null for a deletion
 */
public record Entry(long id, byte[] witness, byte @Nullable [] payload) {
  public static final long NEW = 0;

  public static long footprint(byte[] witness, long size) {
    return witness.length + HeapCost.row(size);
  }

  public long footprint() {
    return footprint(witness, size());
  }

  public Action action() {
    if (id == NEW) {
      return Action.CREATE;
    }
    return payload == null ? Action.DELETE : Action.UPDATE;
  }

  /** Whether a command with that action may carry this entry. */
  public boolean suits(Action command) {
    return action() == command || (command == Action.DELETE && action() == Action.UPDATE);
  }

  public int size() {
    return payload == null ? 0 : payload.length;
  }

  @Override
  public String toString() {
    return "Entry[" + action() + "]";
  }
}
