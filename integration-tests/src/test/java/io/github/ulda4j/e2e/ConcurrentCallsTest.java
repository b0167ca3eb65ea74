package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An adapter gets as many calls at once as it allows, and reads do not queue behind writes. */
class ConcurrentCallsTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aPlainAdapterThatAllowsThreeCallsGetsThreeWrites() {
    useStorage(3, false);

    try (Fault held = rig.storage.before(Call.CREATE).hold()) {
      create(5, 16);

      held.awaitHits(3);
      assertThat(rig.storage.calls(Call.CREATE)).isEqualTo(3);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void stuckWritesLeaveRoomForARead(boolean groups) {
    useStorage(4, groups);
    OwnedRecord record = rig.stored();

    try (Fault held = rig.storage.before(Call.CREATE).hold()) {
      for (int i = 1; i <= 8; i++) {
        create(1, 16);
        held.awaitHits(Math.min(i, 3));
      }
      rig.awaitUsed(Limit.PENDING_COMMANDS, 8);

      assertThat(rig.client().read(record.id())).containsExactly(record.current());
      assertThat(rig.storage.calls(Call.CREATE)).isEqualTo(3);
    }
  }

  @Test
  void stuckLargeWritesLeaveRoomForASmallOne() {
    useStorage(4, true);
    OwnedRecord record = rig.stored();

    try (Fault held = rig.storage.before(Call.CREATE).hold()) {
      create(6, Rig.MIB / 2);
      held.awaitHits(2);
      rig.awaitUsed(Limit.PENDING_COMMANDS, 6);

      assertThat(rig.client().call(Command.update(List.of(record.advance())))).isEqualTo(Reply.OK);
    }
  }

  private void create(int clients, int payloadLength) {
    for (int i = 0; i < clients; i++) {
      rig.client().send(Command.create(List.of(OwnedRecord.random(payloadLength).current())));
    }
  }

  private void useStorage(int concurrency, boolean groups) {
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorage(rig.records) {
              @Override
              public int maxConcurrency() {
                return concurrency;
              }

              @Override
              public boolean commitsGroups() {
                return groups;
              }
            });
  }
}
