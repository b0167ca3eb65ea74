package io.github.ulda4j.internal.budget;

import static io.github.ulda4j.Limit.ASSEMBLY_BYTES;
import static io.github.ulda4j.Limit.CONNECTION_COMMANDS;
import static io.github.ulda4j.Limit.CONNECTION_INGRESS_BYTES;
import static io.github.ulda4j.Limit.CONNECTION_OUTBOUND_BYTES;
import static io.github.ulda4j.Limit.CONNECTION_SUBSCRIPTIONS;
import static io.github.ulda4j.Limit.FEED_BYTES;
import static io.github.ulda4j.Limit.FRAME_BYTES;
import static io.github.ulda4j.Limit.INGRESS_BYTES;
import static io.github.ulda4j.Limit.OUTBOUND_BYTES;
import static io.github.ulda4j.Limit.PENDING_COMMANDS;
import static io.github.ulda4j.Limit.PINNED_BYTES;
import static io.github.ulda4j.Limit.POLLING_BODY_BYTES;
import static io.github.ulda4j.Limit.QUEUE_SLOTS;
import static io.github.ulda4j.Limit.READ_BYTES;
import static io.github.ulda4j.Limit.RECORD_BYTES;
import static io.github.ulda4j.Limit.STAGING_BYTES;
import static io.github.ulda4j.Limit.SUBSCRIPTIONS;
import static io.github.ulda4j.Limit.UPLOAD_BYTES;
import static io.github.ulda4j.Limit.UPLOAD_ENTRIES;
import static io.github.ulda4j.Limit.WITNESS_BYTES;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.command.Wire;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * A limit whose value is of use only if another limit has room for it.
 *
 * @param need how much of the outer limit a value of the inner one needs; it never falls as the
 *     value rises
 */
public record Dependency(Limit inner, Limit outer, LongUnaryOperator need) {
  /** Every such pair. A limit is the inner one of its pairs before it is the outer one of any. */
  public static final List<Dependency> ALL =
      List.of(
          within(CONNECTION_COMMANDS, PENDING_COMMANDS),
          within(CONNECTION_INGRESS_BYTES, INGRESS_BYTES),
          within(CONNECTION_SUBSCRIPTIONS, SUBSCRIPTIONS),
          within(CONNECTION_OUTBOUND_BYTES, OUTBOUND_BYTES),
          within(UPLOAD_ENTRIES, QUEUE_SLOTS),
          new Dependency(UPLOAD_ENTRIES, STAGING_BYTES, count -> count * Heap.ROW),
          within(UPLOAD_BYTES, STAGING_BYTES),
          within(UPLOAD_BYTES, OUTBOUND_BYTES),
          within(UPLOAD_BYTES, CONNECTION_OUTBOUND_BYTES),
          within(UPLOAD_BYTES, FEED_BYTES),
          within(RECORD_BYTES, UPLOAD_BYTES),
          new Dependency(RECORD_BYTES, STAGING_BYTES, Dependency::toReceive),
          new Dependency(RECORD_BYTES, READ_BYTES, Dependency::toRead),
          new Dependency(RECORD_BYTES, PINNED_BYTES, Dependency::toPin),
          new Dependency(RECORD_BYTES, OUTBOUND_BYTES, size -> toSend(Heap.row(size))),
          new Dependency(RECORD_BYTES, CONNECTION_OUTBOUND_BYTES, size -> toQueue(Heap.row(size))),
          new Dependency(RECORD_BYTES, FEED_BYTES, Heap::row),
          new Dependency(FRAME_BYTES, ASSEMBLY_BYTES, Heap::footprint),
          new Dependency(FRAME_BYTES, INGRESS_BYTES, Dependency::toReceive),
          new Dependency(FRAME_BYTES, POLLING_BODY_BYTES, Dependency::inBase64),
          within(WITNESS_BYTES, FRAME_BYTES));

  /** Returns the highest value of the inner limit that fits that much of the outer one, or 0. */
  public long highestWithin(long room) {
    long fits = 0;
    for (long bit = Long.highestOneBit(inner.maximum()); bit > 0; bit /= 2) {
      fits += need.applyAsLong(fits + bit) <= room ? bit : 0;
    }
    return fits;
  }

  /** The read memory for a record. One that is larger than a packet is pinned instead. */
  static long toRead(long size) {
    return Heap.row(Math.min(size, Wire.MAX_ATTACHMENT));
  }

  static long toPin(long size) {
    return size > Wire.MAX_ATTACHMENT ? Heap.row(size) : 0;
  }

  /** What a message with rows of that cost takes of one connection's output. */
  static long toQueue(long rows) {
    return Heap.MESSAGE + rows;
  }

  /** What it takes of the whole server's output. */
  static long toSend(long rows) {
    return toQueue(rows) + Heap.QUEUE_PLACE;
  }

  private static long toReceive(long size) {
    return Heap.MESSAGE + Wire.MAX_WITNESS + Heap.row(size);
  }

  /** A polling body holds an attachment as one letter and its Base64. */
  private static long inBase64(long size) {
    return 1 + (size + 2) / 3 * 4;
  }

  private static Dependency within(Limit inner, Limit outer) {
    return new Dependency(inner, outer, LongUnaryOperator.identity());
  }
}
