package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The limits on half-received packets and on unsent output, which close connections. */
class BacklogsTest {
  /** A waiting reply also costs the shared budget its place in the queue. */
  private static final int QUEUED_REPLY = HeapCost.MESSAGE + HeapCost.QUEUE_PLACE;

  private static final int NOTIFICATION = HeapCost.MESSAGE + HeapCost.ROW + 100;

  @RegisterExtension final Rig rig = new Rig();

  @OnBothTransports
  void halfReceivedPacketsMayFillTheirBudget(Transport transport) throws Exception {
    RawClient client = rig.with(Limit.ASSEMBLY_BYTES, 4000).raw(transport);
    grow(client, Packets.announcing(3));
    grow(client, new byte[4000 - (int) rig.used(Limit.ASSEMBLY_BYTES)]);
    assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isEqualTo(4000);
    assertThat(rig.closes()).isEmpty();

    client.send(new byte[1]);

    rig.awaitCloses(CloseReason.ASSEMBLY_EVICTED);
    rig.awaitLog("Limit.ASSEMBLY_BYTES");
  }

  @OnBothTransports
  void thePacketThatHasStalledLongestIsTheOneEvicted(Transport transport) throws Exception {
    rig.with(Limit.ASSEMBLY_BYTES, 10_000);
    RawClient oldest = rig.raw(transport);
    RawClient stalest = rig.raw(transport);
    RawClient newest = rig.raw(transport);
    for (RawClient client : List.of(oldest, stalest, newest)) {
      grow(client, Packets.announcing(client == newest ? 2 : 3));
    }
    grow(oldest, new byte[3000]);
    grow(stalest, new byte[3000]);
    // This byte is read only in its turn, and the wait for that does not count as idleness.
    grow(stalest, new byte[1]);
    grow(oldest, new byte[1]);

    newest.send(new byte[4000]);

    assertThat(stalest.rest()).isEmpty();
    for (RawClient survivor : List.of(oldest, newest)) {
      survivor.send(new byte[1]);
      assertThat(survivor.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
    }
    rig.awaitCloses(CloseReason.ASSEMBLY_EVICTED);
  }

  @OnBothTransports
  void aPacketWithinAnEqualShareOfTheBudgetOutlastsLargerOnes(Transport transport)
      throws Exception {
    rig.with(Limit.ASSEMBLY_BYTES, 40_000).with(Limit.CONNECTIONS, 10);
    RawClient modest = rig.raw(transport);
    RawClient large = rig.raw(transport);
    RawClient newest = rig.raw(transport);
    grow(modest, Packets.announcing(1));
    grow(large, Packets.announcing(2));
    grow(large, new byte[25_000]);
    grow(newest, Packets.announcing(2));

    newest.send(new byte[20_000]);

    assertThat(large.rest()).isEmpty();
    modest.send(new byte[1]);
    assertThat(modest.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
    rig.awaitCloses(CloseReason.ASSEMBLY_EVICTED);
  }

  @Test
  void oneRoundOfEvictionLeavesRoomForTheNextPackets() throws Exception {
    rig.with(Limit.ASSEMBLY_BYTES, 1_000_000);
    List<RawClient> stalled = List.of(rig.webSocket(), rig.webSocket(), rig.webSocket());
    for (RawClient client : stalled) {
      grow(client, Packets.announcing(2));
      grow(client, new byte[6000]);
    }
    RawClient newest = rig.webSocket();
    grow(newest, Packets.announcing(100));
    while (rig.used(Limit.ASSEMBLY_BYTES) < 999_000) {
      grow(newest, new byte[(int) Math.min(20_000, 1_000_000 - rig.used(Limit.ASSEMBLY_BYTES))]);
    }

    newest.send(new byte[1001]);

    rig.awaitCloses(CloseReason.ASSEMBLY_EVICTED, CloseReason.ASSEMBLY_EVICTED);
    stalled.get(2).send(new byte[1]);
    assertThat(stalled.get(2).ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
  }

  private void grow(RawClient client, Object frame) throws IOException {
    long before = rig.used(Limit.ASSEMBLY_BYTES);
    client.send(frame);
    if (client instanceof RawPolling polling) {
      polling.postStatus();
    }
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isGreaterThan(before));
  }

  @OnBothTransports
  void aClaimedLengthReservesNothing(Transport transport) throws Exception {
    rig.raw(transport).sendUnfinished("4", 60_000_000);

    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isBetween(1L, 1000L));
  }

  @Test
  void unsentRepliesMayFillTheSharedBudget() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, 3 * QUEUED_REPLY);
    RawPolling client = rig.polling();

    for (int i = 0; i < 3; i++) {
      RawPolling idle = rig.polling();
      idle.send(Packets.command(0, "hello", Map.of()));
      idle.postStatus();
    }
    assertThat(rig.used(Limit.OUTBOUND_BYTES)).isEqualTo(3 * QUEUED_REPLY);

    client.send(Packets.command(3, "hello", Map.of()));

    eventually(() -> assertThat(rig.closes()).containsOnly(CloseReason.OUTPUT_EVICTED));
    rig.awaitLog("Limit.OUTBOUND_BYTES");
  }

  static Stream<Arguments> roomForThreeNotifications() {
    return Stream.of(
        Arguments.of(Limit.CONNECTION_OUTBOUND_BYTES, 3 * NOTIFICATION),
        Arguments.of(Limit.CONNECTION_OUTBOUND_MESSAGES, 3));
  }

  @ParameterizedTest
  @MethodSource("roomForThreeNotifications")
  void unsentNotificationsMayFillTheLimitsOfOneConnection(Limit limit, int value) throws Exception {
    OwnedRecord record = rig.stored();
    rig.with(limit, value).polling().watch(record);
    rig.awaitUsed(Limit.OUTBOUND_BYTES, 0);
    UldaClient writer = rig.client();
    for (int i = 0; i < 3; i++) {
      writer.update(record.advance(new byte[100]));
    }
    rig.awaitUsed(Limit.OUTBOUND_BYTES, 3 * (NOTIFICATION + 16));

    writer.update(record.advance(new byte[0]));

    rig.awaitCloses(CloseReason.OUTPUT_OVERFLOW);
    rig.awaitLog(limit.name());
  }

  @Test
  void theReceiverThatHasStalledLongestIsTheOneEvicted() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, 250_000);
    List<RawPolling> clients = List.of(rig.polling(), rig.polling(), rig.polling());
    for (int i : List.of(1, 0, 2)) {
      long before = rig.used(Limit.OUTBOUND_BYTES);
      clients.get(i).send(Packets.command(0, "read", List.of(rig.stored(100_000))));
      eventually(
          () ->
              assertThat(rig.used(Limit.OUTBOUND_BYTES) > before || !rig.closes().isEmpty())
                  .isTrue());
    }

    rig.awaitCloses(CloseReason.OUTPUT_EVICTED);
    assertThat(clients.get(0).ack(0)).startsWith("{\"ok\":true");
    assertThat(clients.get(1).rest()).isEmpty();
    assertThat(clients.get(2).ack(0)).startsWith("{\"ok\":true");
  }

  @OnBothTransports
  void aWatcherThatStopsReadingDelaysNobodyAndIsDroppedAtItsLimit(Transport transport)
      throws Exception {
    OwnedRecord record = rig.stored();
    rig.with(Limit.CONNECTION_OUTBOUND_BYTES, 2 * Rig.MIB).raw(transport).watch(record);
    RawClient healthy = rig.raw(transport);
    healthy.watch(record);
    RawClient writer = rig.webSocket();

    for (int i = 0; i < 100 && rig.closes().isEmpty(); i++) {
      assertThat(writer.call("update", List.of(record.advance(new byte[400_000]))))
          .isEqualTo(RawClient.OK);
      assertThat(healthy.next().attachments().get(0)).isEqualTo(record.current().witness());
    }

    rig.awaitCloses(CloseReason.OUTPUT_OVERFLOW);
  }
}
