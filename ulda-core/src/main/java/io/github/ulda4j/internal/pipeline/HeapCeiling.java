package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.session.Sessions;
import io.github.ulda4j.internal.stages.transfer.OpenTransfers;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Keeps the budgets within the heap together. Each is as large as a server may need of its kind, so
 * their limits add up to more than the heap.
 *
 * <p>When what they hold passes the ceiling, those that can take room back from their holders do
 * so. The others are small enough to fit beside what these keep.
 */
final class HeapCeiling {
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /**
   * The rest is for the collector, for what no budget counts, and for payloads on their way from
   * the spool. Their room stays free, since a closed connection gives its memory back too late for
   * them.
   */
  private static final long DEFAULT_CEILING = HEAP / 8 * 5;

  private static final long STORAGE_IN_MEMORY = HEAP / 6;

  /** A budget keeps this fraction of its limit, which is enough for small packets and transfers. */
  private static final int KEPT_PART = 4;

  private record Counted(Budget budget, int bytesEach) {
    long bytes() {
      return budget.used() * bytesEach;
    }

    /** A host that raises a limit knows that the heap has room for it. */
    long bytesAboveDefault() {
      long units = Math.max(0, budget.limit() - budget.name().defaultValue());
      return Math.min(units, HEAP) * bytesEach;
    }
  }

  /**
   * A budget that can take room back.
   *
   * @param evictable what its holders could give back at most. A commit gives nothing back, and
   *     small holders must not be evicted in its place.
   */
  private record Yielding(Budget budget, LongSupplier evictable, LongConsumer shrinkTo) {}

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final List<Counted> counted;
  private final long ceiling;

  /**
   * Transfers come first, since with a spool they seldom pass a quarter of their budgets. Packets
   * come last, since even those that are moving use half of theirs.
   */
  private final List<Yielding> yielding;

  private HeapCeiling(
      PipelineContext context, StorageAdapter storage, Sessions sessions, OpenTransfers transfers) {
    lock = context.lock;
    diagnostics = context.diagnostics;
    Budgets budgets = context.budgets;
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
    counted =
        List.of(
            new Counted(pinned, 1),
            new Counted(staging, 1),
            new Counted(assembly, 1),
            new Counted(outbound, 1),
            new Counted(budgets.get(Limit.HEADER_BYTES), 1),
            new Counted(budgets.get(Limit.INGRESS_BYTES), 1),
            new Counted(budgets.get(Limit.READ_BYTES), 1),
            new Counted(budgets.get(Limit.FEED_BYTES), 1),
            new Counted(budgets.get(Limit.CONNECTIONS), HeapCost.CONNECTION),
            new Counted(budgets.get(Limit.SUBSCRIPTIONS), HeapCost.SUBSCRIPTION),
            new Counted(budgets.get(Limit.AUDIT_ENTRIES), HeapCost.MESSAGE));
    ceiling =
        DEFAULT_CEILING
            - (storage instanceof InMemoryStorage ? STORAGE_IN_MEMORY : 0)
            + counted.stream().mapToLong(Counted::bytesAboveDefault).sum();
  }

  /** Holds a new server's budgets to the ceiling from now on. */
  static void enforce(
      PipelineContext context, StorageAdapter storage, Sessions sessions, OpenTransfers transfers) {
    HeapCeiling heap = new HeapCeiling(context, storage, sessions, transfers);
    heap.counted.forEach(part -> part.budget.onGrowth(heap::check));
  }

  private void check() {
    if (excess() <= 0) {
      return;
    }
    if (lock.isHeld()) {
      lock.run(this::makeRoom);
    } else {
      // This thread may hold a connection's monitor, and so must not wait for the lock.
      lock.after(0, this::makeRoom);
    }
  }

  private void makeRoom() {
    for (Yielding part : yielding) {
      long excess = excess();
      if (excess <= 0) {
        return;
      }
      long used = part.budget.used();
      long spare = Math.min(used, part.evictable.getAsLong()) - part.budget.limit() / KEPT_PART;
      if (spare > 0) {
        diagnostics.warn(
            "The budgets together hold too much of the heap, so Limit."
                + part.budget.name()
                + " gives up room: raise -Xmx");
        part.shrinkTo.accept(used - Math.min(excess, spare));
      }
    }
  }

  private long excess() {
    long bytes = 0;
    for (Counted part : counted) {
      bytes += part.bytes();
    }
    return bytes - ceiling;
  }
}
