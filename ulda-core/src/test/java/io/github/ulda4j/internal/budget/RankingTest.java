package io.github.ulda4j.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each holder is named after its client, and later ones have the higher precedence. */
class RankingTest {
  private final Ranking<String> ranking = new Ranking<>(10);
  private int added;

  @Test
  void stalledHoldingsGoFirstAndThenThoseOfWhoeverHoldsMostByThen() {
    moving("a1", 50);
    moving("a2", 40);
    moving("b1", 70);
    stalled("c1", 20);

    assertThat(ranking.inOrder(0)).containsExactly("c1", "a2", "b1", "a1");
  }

  @Test
  void smallHoldingsAreSparedOnlyBeforeALargeOneThatIsOverItsShare() {
    IntStream.range(0, 9).forEach(i -> moving("a" + i, 10));
    moving("b1", 60);
    moving("c1", 20);

    assertThat(ranking.inOrder(100)).startsWith("b1", "a8", "a7");
  }

  @Test
  void aClientYieldsToAnAskerOnlyIfItHoldsOverTwiceAsMuchAndThatIsEnough() {
    moving("a1", 50);
    moving("a2", 50);

    assertThat(ranking.toFree(30, 'b', 30, 0)).containsExactly("a2");
    assertThat(ranking.toFree(30, 'b', 50, 0)).isEmpty();
    assertThat(ranking.toFree(30, 'a', 1, 0)).isEmpty();
    assertThat(ranking.toFree(60, 'b', 20, 0)).as("its last stays").isEmpty();
    assertThat(ranking.toFree(60, 'b', 20, 20)).containsExactly("a2", "a1");
  }

  @Test
  void nobodyWaitsForWhatHasStalledAndOnlyTheGreedyWaitForTheGreedy() {
    moving("a1", 100);
    moving("b1", 30);
    stalled("c1", 20);

    assertThat(ranking.yieldingTo(50).applyAsLong('a')).isEqualTo(20);
    assertThat(ranking.yieldingTo(50).applyAsLong('b')).isEqualTo(120);
  }

  private void moving(String name, long amount) {
    ranking.add(name, name.charAt(0), amount, false, added++);
  }

  private void stalled(String name, long amount) {
    ranking.add(name, name.charAt(0), amount, true, added++);
  }
}
