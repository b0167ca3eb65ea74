package io.github.ulda4j.internal.router;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.SharedHeap;
import io.github.ulda4j.internal.pipeline.PipelineContext;
import io.github.ulda4j.internal.session.Sessions;
import io.github.ulda4j.internal.transfer.OpenTransfers;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one server's budgets together within {@link Limit#HEAP_BYTES}. Each budget is as large as a
 * server may need of its kind, so their limits add up to more than that.
 *
 * <p>When what they hold passes the ceiling, the budgets that can take memory back from their
 * holders do so. The others are small enough to fit beside what these keep.
 */
final class MemoryPool implements SharedHeap.Tenant {
  /**
   * The budgets together may fill this many eighths of the server's memory. The rest is for the
   * collector, for what no budget counts, and for payloads on their way between the spool and
   * storage. Such a payload is allocated at once, and closing connections would free memory too
   * late for it.
   */
  private static final int CEILING_EIGHTHS = 5;

  /** A budget keeps this fraction of its limit, which is enough for small packets and transfers. */
  private static final int KEPT_PART = 4;

  /**
   * A budget that can take memory back.
   *
   * @param evictable what its holders could give back at most. That leaves out what commits hold,
   *     because they cannot be evicted, and small holders must not be evicted in their place.
   */
  private record Yielding(Budget budget, LongSupplier evictable, LongConsumer shrinkTo) {}

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final Budgets budgets;
  private final OptionalLong fixedBytes;

  /**
   * A host that raises a limit, and fixes no amount, knows that the heap can hold that much more.
   */
  private final long raisedBytes;

  /**
   * The budgets in the order in which they give memory back. Transfers come first, since with a
   * spool ordinary use seldom fills a quarter of their budgets. Half-received packets come last,
   * since honest senders fill half of theirs.
   */
  private final List<Yielding> yielding;

  private volatile @Nullable SharedHeap heap;

  private MemoryPool(PipelineContext context, Sessions sessions, OpenTransfers transfers) {
    lock = context.lock;
    diagnostics = context.diagnostics;
    budgets = context.budgets;
    Long chosen = context.settings.limits().get(Limit.HEAP_BYTES);
    fixedBytes = chosen == null ? OptionalLong.empty() : OptionalLong.of(chosen);
    raisedBytes = chosen == null ? budgets.heapAboveDefaults() : 0;
    Budget pinned = budgets.get(Limit.PINNED_BYTES);
    Budget staging = budgets.get(Limit.STAGING_BYTES);
    Budget assembly = budgets.get(Limit.ASSEMBLY_BYTES);
    Budget outbound = budgets.get(Limit.OUTBOUND_BYTES);
    yielding =
        List.of(
            new Yielding(
                pinned, () -> transfers.held(pinned), bytes -> transfers.shrink(pinned, bytes)),
            new Yielding(
                staging, () -> transfers.held(staging), bytes -> transfers.shrink(staging, bytes)),
            new Yielding(outbound, sessions::outputBytes, sessions::shrinkOutput),
            new Yielding(assembly, assembly::used, sessions::shrinkAssembly));
  }

  /** Holds a new server's budgets to the ceiling from now on. */
  static MemoryPool watch(PipelineContext context, Sessions sessions, OpenTransfers transfers) {
    MemoryPool pool = new MemoryPool(context, sessions, transfers);
    context.budgets.onHeapGrowth(pool::grown);
    return pool;
  }

  /** Takes its amount from that heap, until the result is run. */
  Runnable drawOn(SharedHeap shared) {
    heap = shared;
    shared.join(this);
    return () -> shared.leave(this);
  }

  @Override
  public OptionalLong fixedBytes() {
    return fixedBytes;
  }

  @Override
  public long usedBytes() {
    return budgets.heapUsed();
  }

  @Override
  public long comingBytes() {
    return Math.min(budgets.get(Limit.SPOOL_BYTES).used(), budgets.transit().limit());
  }

  @Override
  public void resize(long bytes, long basis) {
    budgets.resize(bytes, basis);
    enforceCeiling();
  }

  private void grown() {
    SharedHeap shared = heap;
    if (shared != null) {
      shared.check();
    }
    enforceCeiling();
  }

  private void enforceCeiling() {
    if (excess() <= 0) {
      return;
    }
    if (lock.isHeld()) {
      lock.run(this::takeBack);
    } else {
      // This thread may hold a connection's monitor, and so must not wait for the lock.
      lock.after(0, this::takeBack);
    }
  }

  private void takeBack() {
    for (Yielding part : yielding) {
      long excess = excess();
      if (excess <= 0) {
        return;
      }
      long used = part.budget.used();
      long spare = Math.min(used, part.evictable.getAsLong()) - part.budget.limit() / KEPT_PART;
      if (spare > 0) {
        diagnostics.warn(
            "The budgets together hold too much of Limit.HEAP_BYTES, so Limit."
                + part.budget.name()
                + " gives up memory: raise "
                + (fixedBytes.isPresent() ? "that limit" : "-Xmx"));
        part.shrinkTo.accept(used - Math.min(excess, spare));
      }
    }
  }

  private long excess() {
    long ceiling = budgets.heapLimit() / 8 * CEILING_EIGHTHS + raisedBytes;
    return budgets.heapUsed() - budgets.transit().used() - ceiling;
  }
}
