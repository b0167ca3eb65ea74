package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.NOT_READY;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Who owns each reservation, and when it is given back. */
class ReservationsTest {
  private static final int LARGE = 300_000;

  @RegisterExtension final Rig rig = new Rig();

  @OnBothTransports
  void aDisconnectReleasesNeitherReadBytesNorTheRecordsTurn(Transport transport) throws Exception {
    RawClient client = rig.raw(transport);
    try (Fault held = rig.storage.before(Call.READ).hold()) {
      client.send(Packets.command(0, "read", List.of(rig.stored())));
      held.awaitHits(1);
      long reading = rig.used(Limit.READ_BYTES);

      client.close();
      rig.awaitCloses(CloseReason.CLIENT_CLOSED);

      assertThat(rig.used(Limit.READ_BYTES)).isEqualTo(reading).isPositive();
      assertThat(rig.used(Limit.QUEUE_SLOTS)).isOne();
      assertThat(rig.used(Limit.CONNECTIONS)).isZero();
    }
  }

  @OnBothTransports
  void aDisconnectCancelsNoAcceptedWriteAndReleasesOnlyWhatWasNotAccepted(Transport transport)
      throws Exception {
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.watcher(record);
    RawClient writer = rig.raw(transport);
    List<Entry> updates = List.of(record.advance(), record.advance());
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      writer.send(Packets.commands(2, "update", i -> List.of(updates.get(i))));
      writer.send(Packets.announcing(1));
      held.awaitHits(1);
      eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isPositive());
      rig.awaitUsed(Limit.PENDING_COMMANDS, 2);

      writer.close();
      rig.awaitUsed(Limit.CONNECTIONS, 1);

      assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isZero();
      assertThat(rig.used(Limit.PENDING_COMMANDS)).isEqualTo(2);
      assertThat(rig.used(Limit.INGRESS_BYTES)).isPositive();
    }

    updates.forEach(update -> assertThat(watcher.awaitChange()).isEqualTo(Notification.of(update)));
    watcher.hello();
    assertThat(rig.used(Limit.SUBSCRIPTIONS)).as("only the watcher's").isOne();
  }

  @Test
  void aWriteThatFinishesAfterSessionCloseIsAnsweredAndSubscribesNobody() throws Exception {
    OwnedRecord record = rig.stored();
    UldaClient writer = rig.client();
    Future<Reply> reply;
    try (Fault held = rig.storage.after(Call.APPLY).hold()) {
      reply = writer.send(Command.update(List.of(record.advance())));
      held.awaitHits(1);
      writer.closeSession();
    }

    assertThat(outcome(reply)).isEqualTo(Reply.OK);
    assertThat(rig.used(Limit.SUBSCRIPTIONS)).isZero();
  }

  @Test
  void anAcceptedCommitKeepsItsStagingBytesPastADisconnect() {
    OwnedRecord record = rig.stored();
    UldaClient writer = rig.client();
    String token = writer.stage(Action.UPDATE, List.of(record.advance(new byte[LARGE])));
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      writer.send(Command.commit(token));
      held.awaitHits(1);
      writer.abort();
      rig.awaitCloses(CloseReason.CLIENT_CLOSED);

      assertThat(rig.used(Limit.STAGING_BYTES)).isGreaterThan(LARGE);
    }
    assertThat(rig.client().read(record.id())).containsExactly(record.current());
  }

  @ParameterizedTest
  @EnumSource(names = {"SUBSCRIPTIONS", "CONNECTION_SUBSCRIPTIONS"})
  void subscriptionsAreReservedBeforeStorageIsAskedAndFreedByADeletion(Limit limit)
      throws Exception {
    UldaClient client = rig.with(limit, 1).client();
    OwnedRecord first = rig.stored();
    OwnedRecord second = rig.stored();
    try (Fault held = rig.storage.before(Call.READ).hold()) {
      client.send(Command.read(first.id()));
      held.awaitHits(1);

      assertThat(client.call(Command.update(List.of(second.candidate()))))
          .isEqualTo(refused(TOO_LARGE));
      assertThat(rig.storage.calls(Call.READ_WITNESSES)).isZero();
    }

    client.update(first.advance());
    client.delete(first.deletion());
    assertThat(client.read(second.id())).containsExactly(second.current());
  }

  @Test
  void aReadWaitsForMemoryWhileSmallOnesPassIt() throws Exception {
    UldaClient client =
        rig.with(Limit.READ_BYTES, LARGE * 3 / 2).with(Timeout.READ_WAIT, 30_000).client();
    Future<Reply> waiting;
    try (Fault held = holdALargeRead(client)) {
      int calls = rig.storage.calls(Call.READ);
      waiting = client.send(Command.read(rig.stored(LARGE).id()));
      eventually(() -> assertThat(rig.storage.calls(Call.READ)).isGreaterThan(calls));

      assertThat(client.read(rig.stored().id())).hasSize(1);
      client.update(rig.stored().advance());
      assertThat(waiting).isNotDone();
    }
    assertThat(outcome(waiting).entries()).hasSize(1);
  }

  @Test
  void aReadThatWaitsForMemoryInVainIsNotReady() {
    UldaClient client =
        rig.with(Limit.READ_BYTES, LARGE * 3 / 2).with(Timeout.READ_WAIT, 50).client();
    try (Fault held = holdALargeRead(client)) {
      assertThat(client.call(Command.read(rig.stored(LARGE).id()))).isEqualTo(refused(NOT_READY));
      rig.awaitLog("Limit.READ_BYTES");
    }
  }

  /** Its first call only learns the size, and the second has the memory. */
  private Fault holdALargeRead(UldaClient client) {
    Fault second;
    try (Fault first = rig.storage.before(Call.READ).holdOnce()) {
      second = rig.storage.before(Call.READ).holdOnce();
      client.send(Command.read(rig.stored(LARGE).id()));
      first.awaitHits(1);
    }
    second.awaitHits(1);
    return second;
  }

  @Test
  void smallReadsAreNeitherRefusedNorSerialisedByASmallBudget() throws Exception {
    RawClient client = rig.with(Limit.READ_BYTES, 100_000).webSocket();
    try (Fault held = rig.storage.before(Call.READ).hold()) {
      for (int i = 1; i <= 4; i++) {
        client.send(Packets.command(i, "read", List.of(rig.stored())));
        held.awaitHits(i);
      }
    }
    for (int i = 0; i < 4; i++) {
      assertThat(client.next().header()).contains("\"ok\":true");
    }
  }

  @Test
  void idlePinsAndUploadsThatFillTheirBudgetsStarveNoOrdinaryCommand() {
    rig.with(Timeout.READ_WAIT, 50).with(Limit.SPOOL_BYTES, 1);
    Stream.of(Limit.PINNED_BYTES, Limit.STAGING_BYTES, Limit.READ_BYTES, Limit.INGRESS_BYTES)
        .forEach(limit -> rig.with(limit, HeapCost.row(1_500_000) * 3 / 2));
    OwnedRecord pinned = rig.stored(1_500_000);
    UldaClient idle = rig.client();
    idle.call(Command.readFragment(pinned.id(), 0)).fragment();
    idle.stage(Action.UPDATE, List.of(pinned.candidate(1, new byte[1_500_000])));

    UldaClient other = rig.client();
    assertThat(other.call(Command.readFragment(rig.stored(1_500_000).id(), 0)))
        .isEqualTo(refused(NOT_READY));
    other.update(pinned.advance(new byte[1_100_000]));
    assertThat(other.read(pinned.id())).containsExactly(pinned.current());
  }

  @Test
  void aNotificationIsChargedOnceUntilItsLastWatcherHasItOrHasGone() throws Exception {
    OwnedRecord record = rig.stored();
    List<RawClient> watchers = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      watchers.add(rig.polling());
      watchers.get(i).watch(record);
    }

    rig.client().update(record.advance(new byte[LARGE]));
    assertThat(rig.used(Limit.OUTBOUND_BYTES)).isBetween((long) LARGE, LARGE + 10_000L);

    for (int i = 1; i < 10; i += 2) {
      watchers.get(i - 1).close();
      if (i < 9) {
        assertThat(watchers.get(i).next().attachments()).contains(record.current().payload());
      }
    }
    rig.awaitUsed(Limit.CONNECTIONS, 6);
    assertThat(rig.used(Limit.OUTBOUND_BYTES)).isGreaterThan(LARGE);
    watchers.get(9).next();
    rig.awaitUsed(Limit.OUTBOUND_BYTES, 0);
  }
}
