package io.github.ulda4j;

import io.github.ulda4j.testkit.WitnessChain;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The Jazzer target for the witness verifier, whose verdict must be that of {@link WitnessModel}.
 * An input is the length of the stored witness in one byte, that witness, and the candidate.
 */
public final class WitnessFuzzer {
  private WitnessFuzzer() {}

  /** The working directory is the corpus. */
  public static void fuzzerInitialize() throws IOException {
    for (byte[] seed : seeds()) {
      Files.write(Path.of("seed" + Arrays.hashCode(seed)), seed);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    if (input.length == 0) {
      return;
    }
    int middle = Math.min(input.length, 1 + (input[0] & 0xFF));
    byte[] stored = Arrays.copyOfRange(input, 1, middle);
    byte[] candidate = Arrays.copyOfRange(input, middle, input.length);
    WitnessVerifier.Verdict verdict = WitnessVerifier.compactV1().verify(stored, candidate);
    if (verdict != WitnessModel.verify(stored, candidate)) {
      throw new AssertionError("the model does not say " + verdict);
    }
  }

  static List<byte[]> seeds() {
    List<byte[]> seeds = new ArrayList<>();
    for (WitnessChain.Mode mode : WitnessChain.Mode.values()) {
      WitnessChain chain = WitnessChain.seeded(mode, "fuzz");
      for (long age : new long[] {0, 1, Integer.MAX_VALUE, WitnessChain.MAX_AGE - 5}) {
        for (int gap = 0; gap <= 5; gap++) {
          byte[] stored = chain.at(age);
          byte[] candidate = chain.at(age + gap);
          ByteBuffer seed = ByteBuffer.allocate(1 + stored.length + candidate.length);
          seeds.add(seed.put((byte) stored.length).put(stored).put(candidate).array());
        }
      }
    }
    return seeds;
  }
}
