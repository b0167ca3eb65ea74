package io.github.ulda4j.simulation;

import java.util.List;
import java.util.SplittableRandom;

/** The only source of chance in a run. */
final class Dice {
  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Both ends are included. */
  int between(int lowest, int highest) {
    return random.nextInt(lowest, highest + 1);
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  double fraction() {
    return random.nextDouble();
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void fill(byte[] bytes) {
    random.nextBytes(bytes);
  }
}
