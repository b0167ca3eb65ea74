package io.github.ulda4j.simulation.crowd;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.simulation.crowd.Crowd.Sight;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Runs the {@link Crowd}. {@code -Dcrowd.seeds} sets the number of seeds, and {@code -Dcrowd.first}
 * the first of them.
 */
class CrowdSimulationTest {
  private static final long FIRST = Long.getLong("crowd.first", 0);
  private static final long SEEDS = Long.getLong("crowd.seeds", 200);

  @Test
  void anOverloadOnlySlowsAndAGreedyClientHarmsOnlyItself() {
    Set<Sight> seen = EnumSet.noneOf(Sight.class);
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      try {
        seen.addAll(new Crowd(seed).run());
      } catch (AssertionError | RuntimeException failure) {
        throw new AssertionError("Seed " + seed + ": " + failure.getMessage(), failure);
      }
    }
    assertThat(seen).containsExactly(Sight.values());
  }
}
