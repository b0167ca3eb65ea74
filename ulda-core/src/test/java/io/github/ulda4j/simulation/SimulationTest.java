package io.github.ulda4j.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Runs the {@link Simulation}. {@code -Dsimulation.seeds} sets the number of seeds, {@code
 * -Dsimulation.first} the first of them, and {@code -Dsimulation.replay} prints the trace of one.
 */
class SimulationTest {
  private static final String REPLAY = "simulation.replay";
  private static final long FIRST = Long.getLong("simulation.first", 0);
  private static final long SEEDS = Long.getLong("simulation.seeds", 2000);

  /** The reasons that are the core's to give; the others come from a transport or the host. */
  private static final CloseReason[] CLOSE_REASONS = {
    CloseReason.SHUTDOWN,
    CloseReason.REVOKED,
    CloseReason.ASSEMBLY_EVICTED,
    CloseReason.OUTPUT_OVERFLOW,
    CloseReason.OUTPUT_EVICTED,
    CloseReason.CHANGE_TOO_LARGE,
    CloseReason.UNKNOWN_OUTCOME,
    CloseReason.MISSED_CHANGE
  };

  @Test
  @DisabledIfSystemProperty(named = REPLAY, matches = ".+")
  void everyRuleHoldsInRunsThatReachEveryFaultAndOutcome() {
    Coverage total = new Coverage();
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      total.add(run(seed, null));
    }

    System.out.printf("%,d seeds from %d:%n%s%n", SEEDS, FIRST, total);
    Stream<Enum<?>> expected =
        Stream.<Enum<?>[]>of(Fault.values(), Milestone.values(), ErrorCode.values(), CLOSE_REASONS)
            .flatMap(Arrays::stream);
    assertThat(expected.filter(event -> total.of(event) == 0)).as("never reached").isEmpty();
  }

  @Test
  @DisabledIfSystemProperty(named = REPLAY, matches = ".+")
  void aSeedGivesTheSameTraceTwiceAndAnotherSeedDoesNot() {
    for (long seed = 0; seed < 30; seed++) {
      assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(seed + 1));
    }
  }

  @Test
  @EnabledIfSystemProperty(named = REPLAY, matches = ".+")
  void everyRuleHoldsInTheReplayedRun() {
    run(Long.parseLong(System.getProperty(REPLAY).strip()), System.out::println);
  }

  private static List<String> traceOf(long seed) {
    List<String> trace = new ArrayList<>();
    run(seed, trace::add);
    return trace;
  }

  private static Coverage run(long seed, Consumer<String> trace) {
    try {
      return Simulation.run(seed, trace);
    } catch (AssertionError | RuntimeException failure) {
      throw new AssertionError(
          "Seed %d: %s%nReplay it with: mvn test -Psimulation -pl ulda-core -D%s=%d"
              .formatted(seed, failure.getMessage(), REPLAY, seed),
          failure);
    }
  }
}
