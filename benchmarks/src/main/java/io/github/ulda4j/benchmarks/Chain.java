package io.github.ulda4j.benchmarks;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One record as its owner knows it. Unlike the testkit's chain, it keeps only its next five
 * secrets.
 */
final class Chain {
  private static final int BLOCK = 32;
  private static final SplittableRandom RANDOM = new SplittableRandom();
  private static final MessageDigest SHA_256 = sha256();

  byte[] payload;
  @Nullable String id;
  byte[] witness;
  private final Payloads payloads;
  private final byte[] secrets = randomBytes(5 * BLOCK);
  private long age;

  Chain(Payloads payloads) {
    this.payloads = payloads;
    payload = payloads.atAge(0);
    witness = publish();
  }

  static List<Chain> fresh(int count, Payloads payloads) {
    return Stream.generate(() -> new Chain(payloads)).limit(count).toList();
  }

  static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  void advance() {
    System.arraycopy(secrets, BLOCK, secrets, 0, 4 * BLOCK);
    System.arraycopy(randomBytes(BLOCK), 0, secrets, 4 * BLOCK, BLOCK);
    age++;
    payload = payloads.atAge(age);
    witness = publish();
  }

  /** Mode X. */
  private byte[] publish() {
    int headerLength = age == 0 ? 3 : 7;
    long header = age == 0 ? 0x003040 : (0x0714L << 36) | (age << 4);
    byte[] bytes = new byte[headerLength + 5 * BLOCK];
    ByteBuffer out =
        ByteBuffer.wrap(bytes).putLong(0, header << (64 - 8 * headerLength)).position(headerLength);
    byte[] row = secrets.clone();
    for (int width = 5; width > 0; width--) {
      out.put(row, 0, BLOCK);
      for (int i = 0; i < width - 1; i++) {
        SHA_256.update(row, i * BLOCK, 2 * BLOCK);
        System.arraycopy(SHA_256.digest(), 0, row, i * BLOCK, BLOCK);
      }
    }
    return bytes;
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }
}
