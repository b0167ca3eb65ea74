package io.github.ulda4j.postgres.internal.feed;

import org.jspecify.annotations.Nullable;

/**
 * Where a reader of the {@link ChangeLog} stands.
 *
 * @param snapshot a {@code pg_snapshot} of the transactions that have all been read. It is the part
 *     to store, and it is valid only within its generation.
 * @param target the snapshot that the reader is on its way to, if that takes more than one slice
 * @param seq the last row that it has read on that way
 */
record Position(String snapshot, @Nullable String target, long seq) {
  static Position at(String snapshot) {
    return new Position(snapshot, null, 0);
  }

  /** Returns the position after a slice, which ended at {@code lastSeq} or else at the target. */
  Position toward(String target, @Nullable Long lastSeq) {
    return lastSeq == null ? at(target) : new Position(snapshot, target, lastSeq);
  }
}
