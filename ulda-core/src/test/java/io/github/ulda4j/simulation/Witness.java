package io.github.ulda4j.simulation;

import io.github.ulda4j.testkit.WitnessChain;
import java.util.Arrays;

/**
 * A witness as the model sees it, which needs no hashing to know what continues what.
 *
 * @param chain which of a few real chains it is from; the even ones are in mode X
 */
record Witness(int chain, int age) {
  static final int CHAINS = 4;
  static final Witness MALFORMED = new Witness(-1, 0);

  private static final int AGES = 512;
  private static final byte[][][] BYTES = new byte[CHAINS][AGES][];

  static {
    for (int chain = 0; chain < CHAINS; chain++) {
      WitnessChain.Mode mode = chain % 2 == 0 ? WitnessChain.Mode.X : WitnessChain.Mode.S;
      Arrays.setAll(BYTES[chain], WitnessChain.seeded(mode, "chain " + chain)::at);
    }
  }

  int longestStep() {
    return chain % 2 == 0 ? 1 : 4;
  }

  Witness plus(int steps) {
    return new Witness(chain, Math.min(age + steps, AGES - 1));
  }

  boolean continues(Witness stored) {
    return chain == stored.chain && age > stored.age && age - stored.age <= longestStep();
  }

  /** The array is shared. */
  byte[] bytes() {
    return chain < 0 ? new byte[] {1, 2, 3} : BYTES[chain][age];
  }

  @Override
  public String toString() {
    return chain < 0 ? "malformed" : (char) ('a' + chain) + "" + age;
  }
}
