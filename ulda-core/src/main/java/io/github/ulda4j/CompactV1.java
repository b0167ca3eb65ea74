package io.github.ulda4j;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Verifies Compact V1 witnesses: a header and five 32-byte blocks.
 *
 * <p>In hex digits, the header is {@code 0030M0} at age 0 and {@code 0071MAAAAAAAA0} afterwards,
 * where {@code M} is 4 for mode X or 0 for mode S, and {@code A} is the age.
 */
final class CompactV1 implements WitnessVerifier {
  static final CompactV1 INSTANCE = new CompactV1();

  private static final int BLOCK = 32;
  private static final int BLOCKS = 5;
  private static final int BODY = BLOCKS * BLOCK;
  private static final ThreadLocal<MessageDigest> SHA_256 =
      ThreadLocal.withInitial(CompactV1::sha256);

  private record Witness(byte[] bytes, boolean modeX, long age) {
    static @Nullable Witness parse(byte[] bytes) {
      int headerLength = bytes.length - BODY;
      if (headerLength != 3 && headerLength != 7) {
        return null;
      }
      long header = 0;
      for (int i = 0; i < headerLength; i++) {
        header = (header << 8) | (bytes[i] & 0xFF);
      }
      boolean modeX = (bytes[2] & 0x40) != 0;
      if (headerLength == 3) {
        return (header & ~0x40) == 0x003000 ? new Witness(bytes, modeX, 0) : null;
      }
      long age = (header >>> 4) & 0xFFFF_FFFFL;
      boolean wellFormed = (header & ~0x40_0000_0000L) == (0x0071L << 40 | age << 4) && age > 0;
      return wellFormed ? new Witness(bytes, modeX, age) : null;
    }

    int offset(int block) {
      return bytes.length - BODY + block * BLOCK;
    }

    void feed(MessageDigest digest, int block) {
      digest.update(bytes, offset(block), BLOCK);
    }

    boolean has(int block, byte[] hash) {
      return Arrays.equals(bytes, offset(block), offset(block + 1), hash, 0, BLOCK);
    }
  }

  private CompactV1() {}

  @Override
  public Verdict verify(byte[] storedBytes, byte[] candidateBytes) {
    Witness stored = Witness.parse(storedBytes);
    Witness candidate = Witness.parse(candidateBytes);
    if (stored == null || candidate == null) {
      return Verdict.MALFORMED;
    }
    return continues(stored, candidate) ? Verdict.ACCEPTED : Verdict.CONFLICT;
  }

  private static boolean continues(Witness stored, Witness candidate) {
    long gap = candidate.age - stored.age;
    if (stored.modeX != candidate.modeX || gap < 1 || gap > (stored.modeX ? 1 : BLOCKS - 1)) {
      return false;
    }
    MessageDigest digest = SHA_256.get();
    for (int block = 0; block + gap < BLOCKS; block++) {
      if (stored.modeX) {
        stored.feed(digest, block);
      }
      candidate.feed(digest, block);
      byte[] hash = digest.digest();
      for (int round = 1; round < gap; round++) {
        hash = digest.digest(hash);
      }
      if (!stored.has(block + (int) gap, hash)) {
        return false;
      }
    }
    return true;
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
