package io.github.ulda4j.simulation;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** How often each fault, milestone, error code and reason for closing has occurred. */
final class Coverage {
  private final Map<Enum<?>, long[]> counts = new IdentityHashMap<>(128);

  void count(Enum<?> event) {
    counter(event)[0]++;
  }

  long of(Enum<?> event) {
    return counter(event)[0];
  }

  void add(Coverage other) {
    other.counts.forEach((event, count) -> counter(event)[0] += count[0]);
  }

  private long[] counter(Enum<?> event) {
    return counts.computeIfAbsent(event, e -> new long[1]);
  }

  @Override
  public String toString() {
    return counts.keySet().stream()
        .map(e -> "%-12s %-34s %,13d".formatted(e.getClass().getSimpleName(), e, of(e)))
        .sorted()
        .collect(Collectors.joining("\n"));
  }
}
