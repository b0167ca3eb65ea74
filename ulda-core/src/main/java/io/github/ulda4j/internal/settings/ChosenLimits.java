package io.github.ulda4j.internal.settings;

import io.github.ulda4j.Limit;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The limits that a host set, which must agree with each other. A default never contradicts a
 * lowered budget, because {@code WriteLimits} holds every write to what the budgets can carry.
 */
record ChosenLimits(Map<Limit, Long> chosen) {
  /** Setting one of these promises clients a size, so even the default budgets must hold it. */
  private static final Set<Limit> PROMISES =
      Set.of(Limit.RECORD_BYTES, Limit.UPLOAD_BYTES, Limit.UPLOAD_ENTRIES);

  /**
   * Returns the value of every limit.
   *
   * @throws IllegalArgumentException if they contradict each other
   */
  Map<Limit, Long> withDefaults() {
    List<String> contradictions =
        LimitDependency.ALL.stream().filter(this::isBroken).map(this::explain).toList();
    if (!contradictions.isEmpty()) {
      throw new IllegalArgumentException(String.join("; ", contradictions));
    }
    Map<Limit, Long> all = new EnumMap<>(Limit.class);
    for (Limit limit : Limit.values()) {
      all.put(limit, value(limit));
    }
    // A connection is paused at half of its own limit, which must come before it is evicted.
    all.put(
        Limit.CONNECTION_OUTBOUND_BYTES,
        Math.min(value(Limit.CONNECTION_OUTBOUND_BYTES), value(Limit.OUTBOUND_BYTES)));
    return Collections.unmodifiableMap(all);
  }

  private long value(Limit limit) {
    // An upload has room for one resource of the chosen size.
    long least = limit == Limit.UPLOAD_BYTES ? chosen.getOrDefault(Limit.RECORD_BYTES, 0L) : 0;
    return chosen.getOrDefault(limit, Math.max(least, limit.defaultValue()));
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
    long room = value(pair.outer());
    long highest = pair.highestWithin(room);
    String origin = chosen.containsKey(pair.outer()) ? "" : " (its default, which follows -Xmx)";
    String fault =
        inner + " of " + value(pair.inner()) + " does not fit " + outer + " of " + room + origin;
    String raise = ": raise " + outer + " to " + needOf(pair);
    return fault + raise + (highest == 0 ? "" : " or lower " + inner + " to " + highest);
  }
}
