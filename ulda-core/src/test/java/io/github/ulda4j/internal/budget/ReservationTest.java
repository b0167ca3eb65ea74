package io.github.ulda4j.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import org.junit.jupiter.api.Test;

class ReservationTest {
  @Test
  void reservationsThatShareOutAPoolNeverOverdrawTheirBudget() throws Exception {
    Budget budget = new Budget(Limit.READ_BYTES, 100);
    Reservation growing = budget.reserve(40);
    Reservation shrinking = budget.reserve(40);
    Reservation pool = budget.reserve(20);

    growing.resizeAgainst(pool, 70);
    assertThat(budget.isOverdrawn()).isFalse();
    shrinking.resizeAgainst(pool, 10);
    pool.release();

    assertThat(budget.usage().used()).isEqualTo(80);
  }
}
