package io.github.ulda4j.internal.settings;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.heap.SharedHeap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The limits that a host set, which must agree with each other. A default never contradicts a
 * lowered budget, because {@code WriteLimits} holds every write to what the budgets can carry.
 */
record ChosenLimits(Map<Limit, Long> chosen) {
  /**
   * A host that sets one of these expects writes of that size to work, so it is checked against the
   * default budgets too.
   */
  private static final Set<Limit> PROMISES =
      Set.of(Limit.RECORD_BYTES, Limit.UPLOAD_BYTES, Limit.UPLOAD_ENTRIES);

  /** Throws {@link IllegalArgumentException} if they contradict each other. */
  void requireAgreement() {
    List<String> contradictions =
        LimitDependency.ALL.stream().filter(this::isBroken).map(this::explain).toList();
    if (!contradictions.isEmpty()) {
      throw new IllegalArgumentException(String.join("; ", contradictions));
    }
  }

  /** Returns the value that applies in a server with that much memory. */
  long within(long memory, Limit limit) {
    // A connection is paused when its output reaches half of its own limit. That must happen before
    // the shared budget runs out and closes it.
    return limit == Limit.CONNECTION_OUTBOUND_BYTES
        ? Math.min(value(limit, memory), value(Limit.OUTBOUND_BYTES, memory))
        : value(limit, memory);
  }

  /** Returns the most memory that the server can have. */
  long memory() {
    return value(Limit.HEAP_BYTES, SharedHeap.MAX);
  }

  private long value(Limit limit) {
    return value(limit, memory());
  }

  private long value(Limit limit, long memory) {
    Long set = chosen.get(limit);
    if (set != null) {
      return set;
    }
    // An upload must be able to hold one resource of the chosen size.
    long least = limit == Limit.UPLOAD_BYTES ? chosen.getOrDefault(Limit.RECORD_BYTES, 0L) : 0;
    return Math.max(least, limit.defaultValue(memory));
  }

  private boolean isBroken(LimitDependency pair) {
    return chosen.containsKey(pair.inner())
        && (chosen.containsKey(pair.outer()) || PROMISES.contains(pair.inner()))
        && needOf(pair) > value(pair.outer());
  }

  private long needOf(LimitDependency pair) {
    return pair.need().applyAsLong(value(pair.inner()));
  }

  private String explain(LimitDependency pair) {
    String inner = "Limit." + pair.inner();
    String outer = "Limit." + pair.outer();
    long outerValue = value(pair.outer());
    long highest = pair.highestWithin(outerValue);
    String basis = chosen.containsKey(Limit.HEAP_BYTES) ? "Limit.HEAP_BYTES" : "-Xmx";
    String origin =
        chosen.containsKey(pair.outer()) ? "" : " (its default, which follows " + basis + ")";
    String fault =
        inner
            + " of "
            + value(pair.inner())
            + " does not fit "
            + outer
            + " of "
            + outerValue
            + origin;
    String raise = ": raise " + outer + " to " + needOf(pair);
    return fault + raise + (highest == 0 ? "" : " or lower " + inner + " to " + highest);
  }
}
