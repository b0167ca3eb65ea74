package io.github.ulda4j.internal.stages.storage;

import io.github.ulda4j.internal.budget.Allocator;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the resources of several commands at once. The bound is what they have reserved together,
 * plus spare memory if there is any. If that is not enough, each command learns its own sizes.
 */
final class ResourceReads extends ReadMerger<ResourceReads.Request, ReadResult> {
  private static final int SPARE_BYTES = 2 << 20;

  private final StorageAdapter storage;
  private final Allocator memory;

  /** The reservation covers {@link HeapCost#ROW} for each ID, and the rest is for payloads. */
  record Request(long[] ids, Reservation reservation) {}

  ResourceReads(StorageAdapter storage, Allocator memory) {
    this.storage = storage;
    this.memory = memory;
  }

  @Override
  public String name() {
    return "read";
  }

  @Override
  long[] ids(Request request) {
    return request.ids;
  }

  @Override
  public List<ReadResult> call(List<Request> requests) throws Exception {
    long[] ids = join(requests);
    Reservation spare = memory.spare(SPARE_BYTES);
    try {
      long bound = spare.amount() - (long) HeapCost.ROW * ids.length;
      for (Request request : requests) {
        bound += request.reservation.amount();
      }
      ReadResult result = storage.read(ids, bound);
      if (result instanceof ReadResult.Sizes sizes) {
        long total = Arrays.stream(sizes.bytes()).filter(size -> size > 0).sum();
        Merger.check(
            sizes.bytes().length == ids.length && total > bound,
            "sizes that do not explain an overflow");
        return cut(
            requests,
            (request, from, to) ->
                new ReadResult.Sizes(Arrays.copyOfRange(sizes.bytes(), from, to)));
      }
      List<@Nullable Resource> rows = ((ReadResult.Rows) result).resources();
      checkAlignment(ids, rows);
      return cut(requests, (request, from, to) -> keep(request, rows.subList(from, to), spare));
    } finally {
      spare.release();
    }
  }

  private static void checkAlignment(long[] ids, List<@Nullable Resource> rows) {
    Merger.check(rows.size() == ids.length, "the wrong number of records");
    int at = 0;
    for (Resource row : rows) {
      Merger.check(row == null || row.id() == ids[at], "records in the wrong order");
      at++;
    }
  }

  /** Moves the rows onto their command's own reservation, before the spare memory is given back. */
  private static ReadResult keep(
      Request request, List<@Nullable Resource> rows, Reservation spare) {
    long bytes = 0;
    for (Resource row : rows) {
      bytes += HeapCost.row(row == null ? 0 : row.payload().length);
    }
    request.reservation.resizeAgainst(spare, bytes);
    return new ReadResult.Rows(rows);
  }
}
