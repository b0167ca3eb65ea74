package io.github.ulda4j.testkit;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A large record, put together from its pieces. */
final class Assembly {
  private final Entry first;
  private final ByteBuffer payload;

  Assembly(Fragment first) {
    this.first = first.entry();
    this.payload = ByteBuffer.allocate(Math.toIntExact(first.total()));
    add(first);
  }

  void add(Fragment fragment) {
    Entry entry = fragment.entry();
    byte[] piece = requireNonNull(entry.payload());
    Json.require(
        entry.id() == first.id()
            && Arrays.equals(entry.witness(), first.witness())
            && fragment.total() == payload.capacity(),
        "the same ID, witness and total in each piece of a record");
    Json.require(
        fragment.offset() == received()
            && piece.length <= payload.remaining()
            && (piece.length > 0 || isComplete()),
        "contiguous pieces");
    payload.put(piece);
  }

  int received() {
    return payload.position();
  }

  boolean isComplete() {
    return !payload.hasRemaining();
  }

  Entry entry() {
    return new Entry(first.id(), first.witness(), payload.array());
  }
}
