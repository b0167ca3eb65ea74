package io.github.ulda4j;

import static io.github.ulda4j.WitnessVerifier.Verdict.ACCEPTED;
import static io.github.ulda4j.WitnessVerifier.Verdict.CONFLICT;
import static io.github.ulda4j.WitnessVerifier.Verdict.MALFORMED;
import static io.github.ulda4j.testkit.WitnessChain.MAX_AGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.WitnessVerifier.Verdict;
import io.github.ulda4j.testkit.WitnessChain;
import io.github.ulda4j.testkit.WitnessChain.Mode;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompactV1Test {
  private static final int BODY = 160;

  @ParameterizedTest
  @CsvSource({"X, 1", "S, 4"})
  void onlyTheGapsOfTheModeContinueAChain(Mode mode, int widestGap) throws Exception {
    WitnessChain chain = chain(mode);
    for (long age : new long[] {0, 1, 4, 305_419_896, Integer.MAX_VALUE, MAX_AGE - 4}) {
      for (long next = Math.max(0, age - 2); next <= Math.min(MAX_AGE, age + 6); next++) {
        assertThat(verify(chain.at(age), chain.at(next)))
            .as("from age %d to %d", age, next)
            .isEqualTo(next > age && next - age <= widestGap ? ACCEPTED : CONFLICT);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void theTopAgeIsReachedAndNeverWrapsAround(Mode mode) throws Exception {
    WitnessChain chain = chain(mode);
    assertThat(verify(chain.at(MAX_AGE - 1), chain.at(MAX_AGE))).isEqualTo(ACCEPTED);

    // These blocks do lead to those of the candidate, so only the age can refuse it.
    byte[] top = withHeader("0071" + digit(mode) + "ffffffff0", chain.at(0));
    assertThat(verify(top, withHeader("0030" + digit(mode) + "0", chain.at(1))))
        .isEqualTo(CONFLICT);
  }

  @ParameterizedTest
  @EnumSource
  void anotherChainConflicts(Mode mode) throws Exception {
    assertThat(verify(chain(mode).at(0), WitnessChain.seeded(mode, "other").at(1)))
        .isEqualTo(CONFLICT);
  }

  @ParameterizedTest
  @CsvSource({"X, S", "S, X"})
  void theRightBlocksUnderTheOtherModeConflict(Mode mode, Mode other) throws Exception {
    WitnessChain chain = chain(mode);

    assertThat(verify(chain.at(0), withHeader("0071" + digit(other) + "000000010", chain.at(1))))
        .isEqualTo(CONFLICT);
    assertThat(verify(withHeader("0030" + digit(other) + "0", chain.at(0)), chain.at(1)))
        .isEqualTo(CONFLICT);
  }

  @ParameterizedTest
  @CsvSource({"X, 1", "S, 1", "S, 2", "S, 3", "S, 4"})
  void everyBlockIsCheckedExceptTheNewCommitments(Mode mode, int gap) throws Exception {
    for (int block = 0; block < 5; block++) {
      byte[] candidate = chain(mode).at(gap);
      candidate[candidate.length - BODY + block * 32 + 31] ^= 1;

      assertThat(verify(chain(mode).at(0), candidate))
          .as("block %d", block)
          .isEqualTo(block < 5 - gap ? CONFLICT : ACCEPTED);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "0030",
        "003041",
        "003080",
        "0030c0",
        "003140",
        "013040",
        "007140",
        "00304000",
        "00304000000010",
        "00714000000000",
        "00710000000000",
        "00714000000011",
        "00715000000010",
        "00718000000010",
        "00704000000010",
        "80714000000010",
        "0071400000001000"
      })
  void anyOtherHeaderIsMalformedOnEitherSide(String header) throws Exception {
    WitnessChain chain = chain(Mode.X);

    assertThat(verify(chain.at(0), withHeader(header, chain.at(1)))).isEqualTo(MALFORMED);
    assertThat(verify(withHeader(header, chain.at(0)), chain.at(1))).isEqualTo(MALFORMED);
  }

  @Test
  void everyOtherLengthIsMalformed() throws Exception {
    WitnessChain chain = chain(Mode.X);
    for (int length = 0; length < 200; length++) {
      assertThat(verify(chain.at(0), Arrays.copyOf(chain.at(1), length)))
          .as("%d bytes", length)
          .isEqualTo(length == 167 ? ACCEPTED : MALFORMED);
    }
  }

  private static Verdict verify(byte[] stored, byte[] candidate) throws Exception {
    return WitnessVerifier.compactV1().verify(stored, candidate);
  }

  private static WitnessChain chain(Mode mode) {
    return WitnessChain.seeded(mode, "secret");
  }

  private static String digit(Mode mode) {
    return mode == Mode.X ? "4" : "0";
  }

  private static byte[] withHeader(String hex, byte[] witness) {
    byte[] header = HexFormat.of().parseHex(hex);
    return ByteBuffer.allocate(header.length + BODY)
        .put(header)
        .put(witness, witness.length - BODY, BODY)
        .array();
  }
}
