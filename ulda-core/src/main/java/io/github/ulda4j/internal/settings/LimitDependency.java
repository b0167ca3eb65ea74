package io.github.ulda4j.internal.settings;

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
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * A limit whose value is of use only if another limit has room for it.
 *
 * @param need how much of the outer limit a value of the inner one needs; it never falls as the
 *     value rises
 */
public record LimitDependency(Limit inner, Limit outer, LongUnaryOperator need) {
  /** Every such pair. A limit is the inner one of its pairs before it is the outer one of any. */
  public static final List<LimitDependency> ALL =
      List.of(
          within(CONNECTION_COMMANDS, PENDING_COMMANDS),
          within(CONNECTION_INGRESS_BYTES, INGRESS_BYTES),
          within(CONNECTION_SUBSCRIPTIONS, SUBSCRIPTIONS),
          within(CONNECTION_OUTBOUND_BYTES, OUTBOUND_BYTES),
          within(UPLOAD_ENTRIES, QUEUE_SLOTS),
          new LimitDependency(UPLOAD_ENTRIES, STAGING_BYTES, count -> count * HeapCost.ROW),
          within(UPLOAD_BYTES, STAGING_BYTES),
          within(UPLOAD_BYTES, OUTBOUND_BYTES),
          within(UPLOAD_BYTES, CONNECTION_OUTBOUND_BYTES),
          within(UPLOAD_BYTES, FEED_BYTES),
          within(RECORD_BYTES, UPLOAD_BYTES),
          new LimitDependency(RECORD_BYTES, STAGING_BYTES, LimitDependency::toReceive),
          new LimitDependency(RECORD_BYTES, READ_BYTES, LimitDependency::toRead),
          new LimitDependency(RECORD_BYTES, PINNED_BYTES, LimitDependency::toPin),
          new LimitDependency(RECORD_BYTES, OUTBOUND_BYTES, size -> toSend(HeapCost.row(size))),
          new LimitDependency(
              RECORD_BYTES, CONNECTION_OUTBOUND_BYTES, size -> toQueue(HeapCost.row(size))),
          new LimitDependency(RECORD_BYTES, FEED_BYTES, HeapCost::row),
          new LimitDependency(FRAME_BYTES, ASSEMBLY_BYTES, HeapCost::footprint),
          new LimitDependency(FRAME_BYTES, INGRESS_BYTES, LimitDependency::toReceive),
          new LimitDependency(FRAME_BYTES, POLLING_BODY_BYTES, LimitDependency::inBase64),
          within(WITNESS_BYTES, FRAME_BYTES));

  /** Returns the highest value of the inner limit that fits that much of the outer one, or 0. */
  public long highestWithin(long outerValue) {
    long fits = 0;
    for (long bit = Long.highestOneBit(inner.maximum()); bit > 0; bit /= 2) {
      fits += need.applyAsLong(fits + bit) <= outerValue ? bit : 0;
    }
    return fits;
  }

  /** The read memory for a resource. One that is larger than a packet is pinned instead. */
  public static long toRead(long size) {
    return HeapCost.row(Math.min(size, ProtocolLimits.MAX_ATTACHMENT));
  }

  public static long toPin(long size) {
    return size > ProtocolLimits.MAX_ATTACHMENT ? HeapCost.row(size) : 0;
  }

  /** What a message with rows of that cost takes of one connection's output. */
  public static long toQueue(long rows) {
    return HeapCost.MESSAGE + rows;
  }

  /** What it takes of the whole server's output. */
  public static long toSend(long rows) {
    return toQueue(rows) + HeapCost.QUEUE_PLACE;
  }

  private static long toReceive(long size) {
    return HeapCost.MESSAGE + ProtocolLimits.MAX_WITNESS + HeapCost.row(size);
  }

  /** A polling body holds an attachment as one letter and its Base64. */
  private static long inBase64(long size) {
    return 1 + (size + 2) / 3 * 4;
  }

  private static LimitDependency within(Limit inner, Limit outer) {
    return new LimitDependency(inner, outer, LongUnaryOperator.identity());
  }
}
