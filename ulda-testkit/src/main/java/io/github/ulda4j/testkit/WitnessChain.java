package io.github.ulda4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.UUID;

/**
 * The Compact V1 witnesses of one record, for tests and examples. A chain is immutable and derives
 * its secrets on demand, so a witness costs the same at any age.
 *
 * <pre>{@code
 * WitnessChain chain = WitnessChain.random(Mode.X);
 * byte[] first = chain.at(0);  // create the record with this
 * byte[] second = chain.at(1); // authorises its first update
 * }</pre>
 */
public final class WitnessChain {
  /** The highest age that a witness can state. */
  public static final long MAX_AGE = 0xFFFF_FFFFL;

  private static final int BLOCKS = 5;
  private static final int BLOCK_BYTES = 32;

  /** How a witness commits to those that follow it. */
  public enum Mode {
    /** Each write moves exactly one step. */
    X,
    /** A write moves one to four steps. */
    S
  }

  private final Mode mode;
  private final String seed;

  private WitnessChain(Mode mode, String seed) {
    this.mode = mode;
    this.seed = seed;
  }

  /**
   * Starts a chain that no other resembles.
   *
   * @param mode its mode
   * @return the chain
   */
  public static WitnessChain random(Mode mode) {
    return seeded(mode, UUID.randomUUID().toString());
  }

  /**
   * Starts a chain that is the same in every run. Its secret number {@code i} is the SHA-256 of
   * {@code seed + " " + i} in UTF-8.
   *
   * @param mode its mode
   * @param seed any text
   * @return the chain
   */
  public static WitnessChain seeded(Mode mode, String seed) {
    return new WitnessChain(mode, seed);
  }

  /**
   * Computes one witness.
   *
   * @param age from 0 to {@link #MAX_AGE}
   * @return a new array, of 163 bytes at age 0 and 167 afterwards
   */
  public byte[] at(long age) {
    if (age < 0 || age > MAX_AGE) {
      throw new IllegalArgumentException("age must be from 0 to " + MAX_AGE + ": " + age);
    }
    MessageDigest digest = sha256();
    byte[][] row = new byte[BLOCKS][];
    for (int i = 0; i < BLOCKS; i++) {
      row[i] = digest.digest((seed + " " + (age + i)).getBytes(UTF_8));
    }
    byte[] header = header(age);
    ByteBuffer witness = ByteBuffer.allocate(header.length + BLOCKS * BLOCK_BYTES).put(header);
    for (int length = BLOCKS; length > 0; length--) {
      witness.put(row[0]);
      for (int i = 0; i + 1 < length; i++) {
        if (mode == Mode.X) {
          digest.update(row[i]);
        }
        row[i] = digest.digest(row[i + 1]);
      }
    }
    return witness.array();
  }

  private byte[] header(long age) {
    HexFormat hex = HexFormat.of();
    String digit = mode == Mode.X ? "4" : "0";
    return hex.parseHex(
        age == 0 ? "0030" + digit + "0" : "0071" + digit + hex.toHexDigits((int) age) + "0");
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
