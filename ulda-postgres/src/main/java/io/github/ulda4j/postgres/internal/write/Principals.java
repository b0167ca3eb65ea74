package io.github.ulda4j.postgres.internal.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names of a write's principals, as the journal stores them. */
final class Principals {
  private Principals() {}

  /**
   * Returns null in the usual case that each is its record's owner, or that there are neither, so
   * that the write need not send them. They are bytes because a name may hold NUL, and text cannot.
   */
  static byte @Nullable [][] encode(
      Stream<@Nullable String> principals, @Nullable String[] owners) {
    @Nullable String[] names = principals.toArray(String[]::new);
    if (Arrays.equals(names, owners)) {
      return null;
    }
    byte[][] encoded = new byte[names.length][];
    for (int i = 0; i < names.length; i++) {
      String name = names[i];
      if (name != null) {
        encoded[i] = name.getBytes(UTF_8);
      }
    }
    return encoded;
  }
}
