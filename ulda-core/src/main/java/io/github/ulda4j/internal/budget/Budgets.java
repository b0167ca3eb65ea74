package io.github.ulda4j.internal.budget;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.heap.SharedHeap;
import io.github.ulda4j.internal.settings.Settings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The shared budgets of one server, and the heap that they take together. */
public final class Budgets {
  /** Each shared budget, with the heap that one unit of it takes. */
  private static final Map<Limit, Integer> BYTES_EACH =
      Map.ofEntries(
          Map.entry(Limit.CONNECTIONS, HeapCost.CONNECTION),
          Map.entry(Limit.HEADER_BYTES, 1),
          Map.entry(Limit.ASSEMBLY_BYTES, 1),
          Map.entry(Limit.INGRESS_BYTES, 1),
          // A command pays for these two with its ingress bytes.
          Map.entry(Limit.PENDING_COMMANDS, 0),
          Map.entry(Limit.QUEUE_SLOTS, 0),
          Map.entry(Limit.READ_BYTES, 1),
          Map.entry(Limit.PINNED_BYTES, 1),
          Map.entry(Limit.STAGING_BYTES, 1),
          Map.entry(Limit.SPOOL_BYTES, 0),
          Map.entry(Limit.OUTBOUND_BYTES, 1),
          Map.entry(Limit.SUBSCRIPTIONS, HeapCost.SUBSCRIPTION),
          Map.entry(Limit.FEED_BYTES, 1),
          Map.entry(Limit.AUDIT_ENTRIES, HeapCost.MESSAGE));

  private record InHeap(Budget budget, int bytesEach) {}

  private final Settings settings;
  private final Map<Limit, Budget> budgets = new EnumMap<>(Limit.class);
  private final Budget transit;
  private final List<InHeap> inHeap = new ArrayList<>();
  private volatile Map<Limit, Long> limits;
  private volatile long heapLimit;

  public Budgets(Settings settings) {
    this.settings = settings;
    heapLimit = settings.limit(Limit.HEAP_BYTES);
    limits = settings.limitsWithin(heapLimit);
    BYTES_EACH.forEach(
        (name, bytesEach) -> {
          Budget budget = new Budget(name, settings.limit(name));
          budgets.put(name, budget);
          if (bytesEach > 0) {
            inHeap.add(new InHeap(budget, bytesEach));
          }
        });
    transit = new Budget(Limit.STAGING_BYTES, settings.limit(Limit.STAGING_BYTES));
    inHeap.add(new InHeap(transit, 1));
  }

  public Budget get(Limit limit) {
    return requireNonNull(budgets.get(limit));
  }

  /**
   * Returns the budget for whole payloads on their way between the spool and storage. It is apart
   * from what open transfers hold, so that its line waits only for storage, and never for a client.
   */
  public Budget transit() {
    return transit;
  }

  /** Returns the value that any limit has now. A default changes with the server's memory. */
  public long limit(Limit limit) {
    return requireNonNull(limits.get(limit));
  }

  /** Returns how much of a budget every connection of a full server could hold at once. */
  public long perConnection(Limit limit) {
    return get(limit).limit() / get(Limit.CONNECTIONS).limit();
  }

  /** Gives the server that much memory, and the default limits of the amount in {@code basis}. */
  public void resize(long memory, long basis) {
    heapLimit = memory;
    limits = settings.limitsWithin(basis);
    budgets.forEach((name, budget) -> budget.setLimit(limit(name)));
    transit.setLimit(limit(Limit.STAGING_BYTES));
  }

  public long heapLimit() {
    return heapLimit;
  }

  public long heapUsed() {
    long bytes = 0;
    for (InHeap part : inHeap) {
      bytes += part.budget.used() * part.bytesEach;
    }
    return bytes;
  }

  /** Returns the heap by which the limits that the host has raised exceed their defaults. */
  public long heapAboveDefaults() {
    long bytes = 0;
    for (Limit name : budgets.keySet()) {
      long units = Math.max(0, settings.limit(name) - name.defaultValue());
      bytes += Math.min(units, SharedHeap.MAX) * requireNonNull(BYTES_EACH.get(name));
    }
    return bytes;
  }

  /** Names what runs when a budget that takes heap has {@linkplain Budget#onGrowth grown}. */
  public void onHeapGrowth(Runnable listener) {
    inHeap.forEach(part -> part.budget.onGrowth(listener));
  }

  public Map<Limit, Usage> usage() {
    Map<Limit, Usage> usage = new EnumMap<>(Limit.class);
    budgets.forEach((limit, budget) -> usage.put(limit, budget.usage()));
    usage.put(Limit.HEAP_BYTES, new Usage(heapUsed(), heapLimit));
    return Collections.unmodifiableMap(usage);
  }
}
