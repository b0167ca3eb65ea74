package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.ulda4j.testkit.WitnessChain.Mode;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WitnessChainTest {
  @ParameterizedTest
  @CsvSource({
    "X, 0, 003040, f5ed519a92795f9a",
    "X, 1, 00714000000010, 91893235792acf5e",
    "X, 4, 00714000000040, 8a2c6c1530a3c102",
    "X, 305419896, 00714123456780, 375fac1da7699723",
    "S, 0, 003000, f91dce0041357b25",
    "S, 1, 00710000000010, f770f5772c7cf0cc",
    "S, 4, 00710000000040, 0fa1e80faf96f844",
    "S, 305419896, 00710123456780, abec9a61dd25743c"
  })
  void aSeededChainGivesTheKnownValues(Mode mode, long age, String header, String hash)
      throws Exception {
    byte[] witness = WitnessChain.seeded(mode, "secret").at(age);

    assertThat(HexFormat.of().formatHex(witness)).startsWith(header).hasSize(header.length() + 320);
    assertThat(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(witness)))
        .startsWith(hash);
  }

  @Test
  void aRandomChainRepeatsItselfButNoOther() {
    WitnessChain chain = WitnessChain.random(Mode.X);

    assertThat(chain.at(7)).isEqualTo(chain.at(7)).isNotEqualTo(WitnessChain.random(Mode.X).at(7));
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, WitnessChain.MAX_AGE + 1})
  void anAgeThatNoHeaderCanStateIsRefused(long age) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> WitnessChain.random(Mode.S).at(age))
        .withMessageEndingWith(": " + age);
  }
}
