package io.github.ulda4j;

import io.github.ulda4j.WitnessVerifier.Verdict;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Compact V1 on strings of hex digits: slow, and plain enough to compare with its definition. */
final class WitnessModel {
  private static final HexFormat HEX = HexFormat.of();
  private static final Pattern WITNESS =
      Pattern.compile("00(?:30|71)([04])((?!0{8}).{8})?0(.{320})");

  private record Witness(boolean modeX, long age, String blocks) {
    static Witness parse(byte[] bytes) {
      String hex = HEX.formatHex(bytes);
      Matcher parts = WITNESS.matcher(hex);
      if (!parts.matches() || hex.startsWith("0030") != (parts.group(2) == null)) {
        return null;
      }
      long age = parts.group(2) == null ? 0 : Long.parseLong(parts.group(2), 16);
      return new Witness(parts.group(1).equals("4"), age, parts.group(3));
    }

    String block(long index) {
      return blocks.substring(64 * (int) index, 64 * (int) (index + 1));
    }
  }

  private WitnessModel() {}

  static Verdict verify(byte[] storedBytes, byte[] candidateBytes) throws NoSuchAlgorithmException {
    Witness stored = Witness.parse(storedBytes);
    Witness candidate = Witness.parse(candidateBytes);
    if (stored == null || candidate == null) {
      return Verdict.MALFORMED;
    }
    long gap = candidate.age - stored.age;
    boolean holds = stored.modeX == candidate.modeX && gap >= 1 && gap <= (stored.modeX ? 1 : 4);
    for (int i = 0; holds && i <= 4 - gap; i++) {
      String value = (stored.modeX ? stored.block(i) : "") + candidate.block(i);
      for (int round = 0; round < gap; round++) {
        value = HEX.formatHex(MessageDigest.getInstance("SHA-256").digest(HEX.parseHex(value)));
      }
      holds = value.equals(stored.block(i + gap));
    }
    return holds ? Verdict.ACCEPTED : Verdict.CONFLICT;
  }
}
