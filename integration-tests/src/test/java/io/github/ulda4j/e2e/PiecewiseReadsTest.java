package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PiecewiseReadsTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aRecordThatNoBudgetOfTheHeapHoldsIsReadThroughADecoratorThatLeavesReadsAlone() {
    rig.storage = FaultyStorage.wrap(new ForwardingStorageAdapter(rig.records) {});
    rig.with(Limit.PINNED_BYTES, 1000).with(Limit.STAGING_BYTES, 1000);
    OwnedRecord record = rig.stored(5 * Rig.MIB);

    assertThat(rig.client().readLarge(record.id())).isEqualTo(record.current());
  }
}
