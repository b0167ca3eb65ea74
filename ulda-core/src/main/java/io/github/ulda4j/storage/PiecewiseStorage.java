package io.github.ulda4j.storage;

import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Storage that can hand over a large payload without holding it in the heap. The server copies such
 * a payload to its spool, so a record of any size can be read in a small heap. Without this, the
 * server reads the payload whole first, and it must fit {@code Limit.PINNED_BYTES}.
 */
public interface PiecewiseStorage extends StorageAdapter {
  /**
   * Writes a record's payload to a stream, a few MiB at a time. The payload and the result come
   * from one snapshot, whatever is written meanwhile.
   *
   * @param payload is left open. If it throws, the read ends with an exception.
   * @return what {@link #readWitnesses} would, which is null for an absent record
   */
  @Nullable StoredWitness readInPieces(long id, OutputStream payload) throws Exception;

  /** Returns whether {@link #readInPieces} may be called. A wrapper says no if it cannot. */
  default boolean readsInPieces() {
    return true;
  }
}
