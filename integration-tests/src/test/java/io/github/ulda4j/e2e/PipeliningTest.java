package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.SlowDeadlines.ROOMY_MILLIS;
import static io.github.ulda4j.e2e.SlowDeadlines.onBothAtOnce;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A client that sends faster than storage commits is read more slowly, and never refused. */
class PipeliningTest {
  private static final int COMMANDS = 40;
  private static final int PAYLOAD = 100;
  private static final int COMMAND_BYTES = HeapCost.MESSAGE + HeapCost.ROW + 167 + PAYLOAD;

  @RegisterExtension final Rig rig = new Rig();

  static Stream<Arguments> limitsAndWhatTheyLetIn() {
    return Stream.of(Transport.WEBSOCKET, Transport.POLLING)
        .flatMap(
            transport ->
                Stream.of(
                    Arguments.of(transport, Limit.CONNECTION_COMMANDS, 4, 4),
                    Arguments.of(transport, Limit.CONNECTION_INGRESS_BYTES, 3 * COMMAND_BYTES, 3),
                    Arguments.of(
                        transport, Limit.CONNECTION_INGRESS_BYTES, 3 * COMMAND_BYTES + 1, 4),
                    Arguments.of(transport, Limit.PENDING_COMMANDS, 8, 5),
                    Arguments.of(transport, Limit.QUEUE_SLOTS, 8, 5),
                    Arguments.of(transport, Limit.INGRESS_BYTES, 8 * COMMAND_BYTES, 5)));
  }

  @ParameterizedTest
  @MethodSource("limitsAndWhatTheyLetIn")
  void readingPausesAtTheLimitAndEveryCommandSucceedsInOrder(
      Transport transport, Limit limit, int value, int accepted) throws Exception {
    RawClient client = rig.with(limit, value).raw(transport);
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      client.send(updates());
      held.awaitHits(1);
      rig.awaitUsed(Limit.PENDING_COMMANDS, accepted);

      rig.raw(transport).watch(rig.stored());
      rig.awaitUsed(Limit.PENDING_COMMANDS, accepted);
    }

    for (int i = 0; i < COMMANDS; i++) {
      assertThat(client.ack(i)).isEqualTo(RawClient.OK);
    }
  }

  @Test
  void pausedTimeCountsTowardNeitherHeartbeatNorAssembly() throws Exception {
    rig.with(Timeout.PING_INTERVAL, 100)
        .with(Timeout.PING_TIMEOUT, ROOMY_MILLIS)
        .with(Timeout.ASSEMBLY, ROOMY_MILLIS)
        .with(Limit.CONNECTION_COMMANDS, 4);
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      CyclicBarrier outlasted = new CyclicBarrier(2, held::close);
      onBothAtOnce(
          rig,
          transport -> {
            Object[] frames = updates();
            RawClient client = rig.raw(transport);
            client.send(Arrays.copyOf(frames, frames.length - 1));
            for (int ping = 0; ping < ROOMY_MILLIS / 100 + 3; ping++) {
              assertThat(client.receive()).isEqualTo("2");
            }
            outlasted.await();
            client.send(frames[frames.length - 1]);

            for (int i = 0; i < COMMANDS; i++) {
              assertThat(client.ack(i)).isEqualTo(RawClient.OK);
            }
          });
    }
  }

  @OnBothTransports
  void repliesThatTogetherExceedTheOutputLimitAreAskedForNoFasterThanTheyAreTaken(
      Transport transport) throws Exception {
    OwnedRecord record = rig.stored(400_000);
    RawClient client = rig.with(Limit.CONNECTION_OUTBOUND_BYTES, 2 * Rig.MIB).raw(transport);

    client.send(Packets.commands(COMMANDS, "read", i -> List.of(record)));
    Rig.eventually(() -> assertThat(rig.used(Limit.OUTBOUND_BYTES)).isGreaterThan(Rig.MIB / 2));

    for (int i = 0; i < COMMANDS; i++) {
      assertThat(client.ack(i)).startsWith("{\"ok\":true");
    }
    assertThat(rig.closes()).isEmpty();
  }

  @Test
  void morePipelinedCommandsThanTheOutputHoldsMessagesAreAllAnswered() throws Exception {
    RawClient client = rig.with(Limit.CONNECTION_OUTBOUND_MESSAGES, 8).polling();

    client.send(Packets.commands(COMMANDS, "hello", i -> Map.of()));

    for (int i = 0; i < COMMANDS; i++) {
      assertThat(client.ack(i)).isEqualTo(RawClient.OK);
    }
  }

  @Test
  void theLaterOfTwoLargeReadsKeepsThePinThoughTheEarlierIsSlower() throws Exception {
    OwnedRecord abandoned = rig.stored(2 * Rig.MIB);
    OwnedRecord wanted = rig.stored(2 * Rig.MIB);
    UldaClient client = rig.client();
    List<Future<Reply>> starts = new ArrayList<>();
    try (Fault held = rig.storage.before(Call.READ).holdOnce()) {
      starts.add(client.send(Command.readFragment(abandoned.id(), 0)));
      held.awaitHits(1);
      starts.add(client.send(Command.readFragment(wanted.id(), 0)));
      client.hello();
      rig.client().readLarge(rig.stored(2 * Rig.MIB).id());
    }
    for (Future<Reply> start : starts) {
      assertThat(Rig.outcome(start).fragment().offset()).isZero();
    }

    Reply next = client.call(Command.readFragment(wanted.id(), Rig.MIB));

    assertThat(next.fragment().entry().witness()).isEqualTo(wanted.current().witness());
  }

  @Test
  void aWriteStaysBehindItsConnectionsLargeReadThatHasNoPlaceInTheQueueYet() throws Exception {
    OwnedRecord other = rig.stored(2 * Rig.MIB);
    OwnedRecord record = rig.stored(2 * Rig.MIB);
    byte[] before = record.current().witness();
    UldaClient client = rig.client();
    Future<Reply> read;
    Future<Reply> write;
    try (Fault held = rig.storage.before(Call.READ).holdOnce()) {
      client.send(Command.readFragment(other.id(), 0));
      held.awaitHits(1);
      read = client.send(Command.readFragment(record.id(), 0));
      write = client.send(Command.update(List.of(record.advance(new byte[1]))));
      rig.awaitUsed(Limit.PENDING_COMMANDS, 3);
    }

    assertThat(Rig.outcome(read).fragment().entry().witness()).isEqualTo(before);
    assertThat(Rig.outcome(write)).isEqualTo(Reply.OK);
  }

  private Object[] updates() {
    OwnedRecord record = rig.stored();
    return Packets.commands(COMMANDS, "update", i -> List.of(record.advance(new byte[PAYLOAD])));
  }
}
