package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.storage.Resource;
import java.util.List;

/** What a command's ACK says. */
public sealed interface Reply {
  /** Heap that the reply keeps alive while it waits to be written, its encoding included. */
  default long footprint() {
    return HeapCost.MESSAGE;
  }

  record Ok() implements Reply {}

  record Refused(ErrorCode code) implements Reply {}

  record Begun(String token) implements Reply {}

  record Created(long[] ids) implements Reply {
    @Override
    public long footprint() {
      return HeapCost.MESSAGE + 32L * ids.length;
    }
  }

  record Resources(List<Resource> resources) implements Reply {
    @Override
    public long footprint() {
      long bytes = HeapCost.MESSAGE;
      for (Resource resource : resources) {
        bytes += HeapCost.row(resource.payload().length);
      }
      return bytes;
    }
  }

  /** A piece of a large read; the resource's payload is the bytes from {@code offset} on. */
  record Fragment(Resource piece, int total, int offset) implements Reply {
    @Override
    public long footprint() {
      return HeapCost.MESSAGE + HeapCost.row(piece.payload().length);
    }
  }
}
