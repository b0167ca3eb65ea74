package io.github.ulda4j.internal.stages.storage;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
  private static final long MILLI = 1_000_000;

  private final Pace pace = new Pace(48);

  @Test
  void nearStorageGetsTwoGroupsAndAThirdOnlyOnceTheyHaveStalled() {
    answerIn(MILLI / 4, 100);

    assertThat(departuresWithin(Pace.STALL_NANOS - 1)).isEqualTo(2);
    assertThat(pace.delay(Pace.STALL_NANOS, 1)).isZero();
  }

  @ParameterizedTest
  @CsvSource({"100, 50", "40, 24", "10, 10", "1, 1"})
  void aSecondGroupWaitsUntilItIsWorthACall(int first, int least) {
    pace.left(0, first);

    assertThat(pace.delay(0, least - 1)).isEqualTo(Pace.STALL_NANOS);
    assertThat(pace.delay(0, least)).isZero();
  }

  @Test
  void stuckCallsDoNotSlowTheOnesAfterThem() {
    answerIn(MILLI / 4, 100);
    pace.left(0, 1);
    pace.left(0, 1);

    pace.left(50 * MILLI, 1);
    pace.ended(50 * MILLI, MILLI / 4);

    assertThat(pace.delay(51 * MILLI, 1)).isZero();
  }

  @Test
  void farStorageGetsGroupsAllThroughItsRoundTrip() {
    answerIn(15 * MILLI, 100);

    assertThat(departuresWithin(15 * MILLI)).isEqualTo(30);
  }

  @Test
  void slowCallsAmongQuickOnesDoNotMakeStorageSeemFar() {
    for (int i = 0; i < 10; i++) {
      answerIn(MILLI / 4, 1);
      answerIn(15 * MILLI, 9);
    }

    assertThat(departuresWithin(5 * MILLI)).isEqualTo(2);
  }

  @Test
  void storageThatHasMovedAwayIsNoticed() {
    answerIn(MILLI / 4, 100);
    answerIn(15 * MILLI, 64);

    assertThat(departuresWithin(5 * MILLI)).isGreaterThan(10);
  }

  private void answerIn(long nanos, int calls) {
    for (int i = 0; i < calls; i++) {
      pace.left(0, 1);
      pace.ended(0, nanos);
    }
  }

  /** Sends groups as soon as they are due, while none comes back. */
  private int departuresWithin(long nanos) {
    int count = 0;
    for (long now = 0; now <= nanos; now += pace.delay(now, 1)) {
      pace.left(now, 1);
      count++;
    }
    return count;
  }
}
