package io.github.ulda4j;

import static java.time.temporal.ChronoUnit.MILLIS;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When a record expires, as a write or an administrator sets it. Times are those of the storage's
 * clock, in whole milliseconds.
 */
public sealed interface Lifetime {
  /** Leaves the record's end as it is. A new record has none. */
  static Lifetime unchanged() {
    return Endless.UNCHANGED;
  }

  /** Takes the record's end away, so that it never expires. */
  static Lifetime forever() {
    return Endless.FOREVER;
  }

  /**
   * Ends this long after it is stored.
   *
   * @throws IllegalArgumentException unless the duration is from 1 ms to 1,000 years
   */
  static Lifetime of(Duration duration) {
    return new For(duration);
  }

  /**
   * Ends at this instant. If it has passed, the record expires at once.
   *
   * @throws IllegalArgumentException unless the instant is from 1970 to the end of 9999
   */
  static Lifetime until(Instant end) {
    return new Until(end);
  }

  /**
   * Returns the end that storage is to keep, or null for none.
   *
   * @param now the storage's time of the write
   * @param previous the end that the record has had, if any
   */
  @Nullable Instant end(Instant now, @Nullable Instant previous);

  /** The lifetimes that name no end. */
  enum Endless implements Lifetime {
    /** See {@link Lifetime#unchanged()}. */
    UNCHANGED,
    /** See {@link Lifetime#forever()}. */
    FOREVER;

    @Override
    public @Nullable Instant end(Instant now, @Nullable Instant previous) {
      return this == UNCHANGED ? previous : null;
    }
  }

  /**
   * See {@link Lifetime#of}.
   *
   * @param duration how long the record lives after the write
   */
  record For(Duration duration) implements Lifetime {
    private static final Duration LONGEST = Duration.ofDays(365_250);

    /** Checks the duration, and cuts it to whole milliseconds. */
    public For {
      if (duration.compareTo(Duration.ofMillis(1)) < 0 || duration.compareTo(LONGEST) > 0) {
        throw new IllegalArgumentException(
            "a lifetime must be from 1 ms to 1,000 years, but is " + duration);
      }
      duration = duration.truncatedTo(MILLIS);
    }

    @Override
    public Instant end(Instant now, @Nullable Instant previous) {
      return now.truncatedTo(MILLIS).plus(duration);
    }
  }

  /**
   * See {@link Lifetime#until}.
   *
   * @param instant the first instant at which the record is absent
   */
  record Until(Instant instant) implements Lifetime {
    private static final Instant YEAR_10000 = Instant.parse("+10000-01-01T00:00:00Z");

    /** Checks the instant, and cuts it to whole milliseconds. */
    public Until {
      if (instant.isBefore(Instant.EPOCH) || !instant.isBefore(YEAR_10000)) {
        throw new IllegalArgumentException(
            "a lifetime must end from 1970 to 9999, but ends at "
                + instant
                + "; use Lifetime.forever() for no end");
      }
      instant = instant.truncatedTo(MILLIS);
    }

    @Override
    public Instant end(Instant now, @Nullable Instant previous) {
      return instant;
    }
  }
}
