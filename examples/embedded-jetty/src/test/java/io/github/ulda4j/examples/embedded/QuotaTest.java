package io.github.ulda4j.examples.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.testkit.AccessBuilder;
import org.junit.jupiter.api.Test;

class QuotaTest {
  private final Quota quota = new Quota(Quota.RECORD_COST + 1000);

  private static Access write(Action action, long id, long size) {
    return new AccessBuilder().principal(() -> "ann").entry(action, id, size).build();
  }

  @Test
  void aWriteInFlightCountsUntilItIsKnownToHaveFailed() {
    Access create = write(Action.CREATE, 0, 600);

    assertThat(quota.permits(create)).isTrue();
    assertThat(quota.permits(create)).isFalse();
    quota.failed(create, false);
    assertThat(quota.permits(create)).isTrue();
  }

  @Test
  void anUnknownOutcomeStaysChargedUntilTheRecordIsWrittenAgain() {
    quota.permits(write(Action.CREATE, 0, 10));
    quota.committed(write(Action.CREATE, 7, 10));

    quota.permits(write(Action.UPDATE, 7, 900));
    quota.failed(write(Action.UPDATE, 7, 900), true);
    assertThat(quota.used("ann")).isEqualTo(Quota.RECORD_COST + 900);

    quota.permits(write(Action.UPDATE, 7, 20));
    quota.committed(write(Action.UPDATE, 7, 20));
    assertThat(quota.used("ann")).isEqualTo(Quota.RECORD_COST + 20);
  }
}
