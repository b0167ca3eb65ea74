package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Heap;
import io.github.ulda4j.internal.budget.Waitlist;
import io.github.ulda4j.internal.command.Refusal;
import io.github.ulda4j.internal.command.Reply;
import io.github.ulda4j.internal.command.Wire;
import io.github.ulda4j.internal.publish.ChangeOrder;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Reads records and subscribes to them. The first attempt reserves little, so that small reads run
 * side by side. If the records do not fit, storage returns their sizes, and the second attempt
 * reserves exactly those.
 */
abstract class ReadOperation extends Operation {
  private static final int GUESSED_PAYLOAD = 1024;

  private boolean sized;

  ReadOperation(Request request, long[] ids) {
    super(request, ids);
  }

  /**
   * Refuses records that cannot be returned, given their payload sizes and their witnesses' total.
   */
  abstract void checkSizes(long[] sizes, long witnessBytes) throws Refusal;

  /** Reads again, now that the heap needed is known. */
  abstract void refetch(long[] sizes, long bytes);

  /** Whether the rows are held in the right budget. If not, they are read again. */
  boolean keeps(long[] sizes) {
    return true;
  }

  abstract Reply reply(List<Resource> resources);

  @Override
  final long inputBytes() {
    return 64L * ids.length;
  }

  @Override
  final long replyBytes() {
    return Math.min(ids.length, Wire.MAX_BINARY / Wire.MAX_FRAGMENT)
        * Heap.footprint(Wire.MAX_ATTACHMENT);
  }

  @Override
  void takeTurn() throws Refusal {
    reserveSubscriptions(index -> true);
    long rows = (long) Heap.ROW * ids.length;
    long guess = Math.min(rows + (long) GUESSED_PAYLOAD * ids.length, stages.readMemory.limit());
    authorize(this::access, () -> fetch(Math.max(rows, guess)));
  }

  final void fetch(long bytes) {
    fetch(stages.readMemory, bytes, stages.settings.nanos(Timeout.READ_WAIT));
  }

  final void fetch(Waitlist memory, long bytes, long waitNanos) {
    releaseOrder();
    reserveReadRoom(
        memory,
        bytes,
        waitNanos,
        room -> {
          ChangeOrder.Claim claim = claimOrder(ids);
          stages.storage.read(
              ids,
              room,
              sized,
              result -> resume(() -> examine(result, claim)),
              failure -> failBeforeWrite());
        });
  }

  private void examine(ReadResult result, ChangeOrder.Claim claim) throws Refusal {
    sized = true;
    if (result instanceof ReadResult.Sizes overflow) {
      refetch(overflow.bytes(), measure(overflow.bytes(), 0));
      return;
    }
    List<Resource> resources = new ArrayList<>(ids.length);
    long[] sizes = new long[ids.length];
    long[] versions = new long[ids.length];
    long witnessBytes = 0;
    int at = 0;
    for (Resource row : ((ReadResult.Rows) result).resources()) {
      sizes[at] = row == null ? ReadResult.Sizes.ABSENT : row.payload().length;
      if (row != null) {
        resources.add(row);
        versions[at] = row.version();
        witnessBytes += row.witness().length;
      }
      at++;
    }
    long bytes = measure(sizes, witnessBytes);
    if (keeps(sizes)) {
      claim.found(versions, () -> resume(() -> deliver(resources)));
    } else {
      refetch(sizes, bytes);
    }
  }

  /** Returns the heap that records of these sizes need, if the read can succeed. */
  private long measure(long[] sizes, long witnessBytes) throws Refusal {
    checkSizes(sizes, witnessBytes);
    long bytes = 0;
    for (long size : sizes) {
      if (size == ReadResult.Sizes.ABSENT) {
        throw Refusal.of(ErrorCode.NOT_FOUND);
      }
      bytes += Heap.row(size);
    }
    return bytes;
  }

  private void deliver(List<Resource> resources) {
    resources.forEach(resource -> subscribe(resource.id(), resource.version()));
    succeed(reply(resources));
  }

  private Access access() {
    return new Access(
        session.principal(),
        Arrays.stream(ids).mapToObj(id -> new Access.Entry(Action.READ, id, 0)).toList());
  }

  /** {@code ulda:read}: up to 64 records in one reply. */
  static final class Whole extends ReadOperation {
    Whole(Request request, long[] ids) {
      super(request, ids);
    }

    @Override
    void checkSizes(long[] sizes, long witnessBytes) throws Refusal {
      long total = witnessBytes;
      for (long size : sizes) {
        total += Math.max(0, size);
        if (size > Wire.MAX_ATTACHMENT || total > Wire.MAX_BINARY) {
          throw Refusal.of(ErrorCode.TOO_LARGE);
        }
      }
    }

    @Override
    void refetch(long[] sizes, long bytes) {
      fetch(bytes);
    }

    @Override
    Reply reply(List<Resource> resources) {
      return new Reply.Resources(resources);
    }
  }
}
