package io.github.ulda4j;

import static net.jqwik.api.Arbitraries.longs;
import static net.jqwik.api.Arbitraries.of;
import static net.jqwik.api.Arbitraries.oneOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.WitnessVerifier.Verdict;
import io.github.ulda4j.testkit.WitnessChain;
import io.github.ulda4j.testkit.WitnessChain.Mode;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

@PropertyDefaults(edgeCases = EdgeCasesMode.NONE)
class WitnessVerifierTest {
  private static final WitnessVerifier VERIFIER = WitnessVerifier.compactV1();
  private static final int BLOCK = 32;

  @Property(seed = "12", tries = 60)
  void everyChangedBitOfTheHeaderOrOfACheckedBlockIsRefused(
      @ForAll Mode mode,
      @ForAll long seed,
      @ForAll("ages") long age,
      @ForAll @IntRange(min = 1, max = 4) int steps)
      throws Exception {
    int gap = mode == Mode.X ? 1 : steps;
    WitnessChain chain = WitnessChain.seeded(mode, "chain " + seed);
    byte[] stored = chain.at(age);
    byte[] candidate = chain.at(age + gap);
    int header = candidate.length - 5 * BLOCK;
    int checked = candidate.length - gap * BLOCK;

    for (int bit = 0; bit < 8 * candidate.length; bit++) {
      Verdict verdict = VERIFIER.verify(stored, flipped(candidate, bit));
      if (bit / 8 < header) {
        assertThat(verdict).as("header bit %d", bit).isNotEqualTo(Verdict.ACCEPTED);
      } else {
        Verdict expected = bit / 8 < checked ? Verdict.CONFLICT : Verdict.ACCEPTED;
        assertThat(verdict).as("bit %d", bit).isSameAs(expected);
      }
    }
  }

  @Property(seed = "13", tries = 500)
  void onlyAGapThatTheModeAllowsOnTheSameChainIsAccepted(
      @ForAll Mode mode,
      @ForAll Mode candidateMode,
      @ForAll boolean sameSecrets,
      @ForAll("ages") long age,
      @ForAll @IntRange(min = -2, max = 6) int offset)
      throws Exception {
    long gap = Math.max(-age, Math.min(offset, WitnessChain.MAX_AGE - age));
    byte[] stored = WitnessChain.seeded(mode, "one").at(age);
    byte[] candidate =
        WitnessChain.seeded(candidateMode, sameSecrets ? "one" : "two").at(age + gap);
    boolean continues =
        sameSecrets && mode == candidateMode && gap >= 1 && gap <= (mode == Mode.X ? 1 : 4);
    assertThat(VERIFIER.verify(stored, candidate))
        .isSameAs(continues ? Verdict.ACCEPTED : Verdict.CONFLICT);
  }

  @Property(seed = "14", tries = 1000)
  void anyChangedBitOfEitherWitnessGetsTheVerdictOfTheModel(
      @ForAll("pairs") byte[] pair, @ForAll @IntRange(max = 8 * 331 - 1) int bit) throws Exception {
    WitnessFuzzer.fuzzerTestOneInput(flipped(pair, bit));
  }

  @Provide
  Arbitrary<byte[]> pairs() {
    return of(WitnessFuzzer.seeds().stream().filter(pair -> pair.length >= 331).toList());
  }

  @Provide
  Arbitrary<Long> ages() {
    long last = WitnessChain.MAX_AGE - 4;
    return oneOf(of(0L, 1L, 15L, (long) Integer.MAX_VALUE, last), longs().between(0, last));
  }

  private static byte[] flipped(byte[] bytes, int bit) {
    byte[] changed = bytes.clone();
    changed[bit / 8] ^= (byte) (1 << bit % 8);
    return changed;
  }
}
