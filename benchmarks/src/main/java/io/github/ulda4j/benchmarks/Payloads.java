package io.github.ulda4j.benchmarks;

/**
 * The two payloads that a record has in turn. They differ in every byte, as two ciphertexts do,
 * because PostgreSQL logs less for a payload that is repeated.
 */
final class Payloads {
  static final Payloads EMPTY = new Payloads(0, 0);

  private final byte[] even;
  private final byte[] odd;

  Payloads(int evenLength, int oddLength) {
    even = Chain.randomBytes(evenLength);
    odd = Chain.randomBytes(oddLength);
  }

  byte[] atAge(long age) {
    return age % 2 == 0 ? even : odd;
  }
}
