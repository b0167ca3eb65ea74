package io.github.ulda4j.postgres.internal.write;

import io.github.ulda4j.Lifetime;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns lifetimes into the numbers that {@code ulda_end} takes. */
final class Lifetimes {
  private Lifetimes() {}

  /** A duration is negative, and an instant is not. Null leaves the end as it is. */
  static @Nullable Long encode(Lifetime lifetime) {
    if (lifetime instanceof Lifetime.For relative) {
      return -relative.duration().toMillis();
    }
    if (lifetime instanceof Lifetime.Until absolute) {
      return absolute.instant().toEpochMilli();
    }
    return lifetime.equals(Lifetime.forever()) ? Long.MAX_VALUE : null;
  }

  /** Returns null if all of them leave the ends as they are, so the argument can be left out. */
  static @Nullable Long @Nullable [] encode(Stream<Lifetime> lifetimes) {
    @Nullable Long[] numbers = lifetimes.map(Lifetimes::encode).toArray(Long[]::new);
    return Arrays.stream(numbers).allMatch(Objects::isNull) ? null : numbers;
  }
}
