package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The move from polling to a WebSocket. */
class UpgradeTest {
  @RegisterExtension final Rig rig = new Rig();

  private RawWebSocket probe(RawPolling polling) throws IOException {
    RawWebSocket socket = rig.requestWebSocket(polling.sid());
    socket.send("2probe");
    assertThat(socket.receive()).isEqualTo("3probe");
    return socket;
  }

  private void assertAnotherSocketOpensAndCloses(RawPolling polling) throws IOException {
    RawWebSocket surplus = rig.requestWebSocket(polling.sid());
    assertThat(surplus.response.status()).isEqualTo(101);
    assertThat(surplus.awaitCloseStatus()).isEqualTo(1008);
  }

  @Test
  void anUpgradeKeepsItsOneSlotItsSubscriptionsAndItsWaitingOutput() throws Exception {
    OwnedRecord record = rig.stored();
    UldaClient writer = rig.with(Limit.CONNECTIONS, 2).client();
    RawPolling polling = rig.polling();
    polling.watch(record);
    polling.postStatus();
    polling.poll();

    RawWebSocket socket = probe(polling);
    assertThat(polling.receive()).as("the end of the held poll").isEqualTo("6");
    writer.update(record.advance());
    socket.send("5");

    assertThat(socket.next().attachments()).contains(record.current().payload());
    assertThat(rig.used(Limit.CONNECTIONS)).isEqualTo(2);
  }

  @Test
  void aPostThatWaitsForRepliesToBeTakenIsAnsweredOnceTheClientStopsPolling() throws Exception {
    OwnedRecord record = rig.stored(400_000);
    RawPolling polling = rig.with(Limit.CONNECTION_OUTBOUND_BYTES, 2 * Rig.MIB).polling();
    polling.send(Packets.commands(4, "read", i -> List.of(record)));
    Rig.eventually(() -> assertThat(rig.used(Limit.OUTBOUND_BYTES)).isGreaterThan(Rig.MIB / 2));

    RawWebSocket socket = probe(polling);
    assertThat(polling.postStatus()).isEqualTo(200);
    socket.send("5");

    for (int i = 0; i < 4; i++) {
      assertThat(socket.ack(i)).startsWith("{\"ok\":true");
    }
  }

  @Test
  void theUpgradePacketMayComeRightBehindTheProbe() throws Exception {
    for (int attempt = 0; attempt < 20; attempt++) {
      RawPolling polling = rig.polling();
      polling.postStatus();
      RawWebSocket socket = rig.requestWebSocket(polling.sid());

      socket.send("2probe", "5", "420[\"ulda:hello\",{}]");

      assertThat(socket.receive()).isEqualTo("3probe");
      assertThat(socket.ack(0)).isEqualTo(RawClient.OK);
    }
  }

  @Test
  void aPacketMayBeginOnPollingAndEndOnTheWebSocket() throws Exception {
    RawPolling polling = rig.polling();
    Object[] frames = Packets.command(0, "update", List.of(rig.stored().advance()));
    polling.send(frames[0], frames[1]);
    polling.postStatus();

    RawWebSocket socket = probe(polling);
    socket.send("5", frames[2]);

    assertThat(socket.ack(0)).isEqualTo(RawClient.OK);
  }

  @Test
  void afterAnUpgradeTheOldSessionIdCanNeitherPollNorPostNorUpgrade() throws Exception {
    RawPolling polling = rig.polling();
    polling.postStatus();
    RawWebSocket socket = probe(polling);
    socket.send("5");
    socket.hello();

    polling.send("1");
    assertThat(polling.postStatus()).isEqualTo(400);
    assertThat(polling.polls.get(polling.target()).status()).isEqualTo(400);
    assertAnotherSocketOpensAndCloses(polling);
    socket.hello();
  }

  static Stream<List<Object>> oddSequences() {
    return Stream.of(
        List.of("5"),
        List.of("2"),
        List.of(new byte[1]),
        List.of("420[\"ulda:hello\",{}]"),
        List.of("2probe", "2probe"),
        List.of("2probe", "40"),
        List.of("2probe", "1"),
        List.of(""));
  }

  @ParameterizedTest
  @MethodSource("oddSequences")
  void anOddSequenceEndsTheAttemptAndALaterOneStillWorks(List<Object> frames) throws Exception {
    RawPolling polling = rig.polling();
    RawWebSocket odd = rig.requestWebSocket(polling.sid());
    odd.send(frames.toArray());
    odd.socket.awaitEnd();

    polling.hello();
    polling.postStatus();
    RawWebSocket socket = probe(polling);
    socket.send("5");
    socket.hello();
    assertThat(rig.closes()).isEmpty();
  }

  @Test
  void anUpgradeInTheMiddleOfAPostIsAbandoned() throws Exception {
    RawPolling polling = rig.polling();
    polling.sendUnfinished("420[\"ulda:hello\"", 20);
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isPositive());

    RawWebSocket socket = probe(polling);
    socket.send("5");
    socket.socket.awaitEnd();

    polling.posts.write(",{}]");
    assertThat(polling.ack(0)).isEqualTo(RawClient.OK);
  }

  @Test
  void onlyOneAttemptRunsAtATimeAndOnlyThreeInAll() throws Exception {
    RawPolling polling = rig.polling();
    for (int attempt = 0; attempt < 3; attempt++) {
      RawWebSocket socket = probe(polling);
      assertAnotherSocketOpensAndCloses(polling);
      socket.send("?");
      socket.socket.awaitEnd();
    }

    assertAnotherSocketOpensAndCloses(polling);
    polling.hello();
  }

  @Test
  void anAttemptThatStallsIsDropped() throws Exception {
    RawPolling polling = rig.with(Timeout.ASSEMBLY, 400).polling();

    rig.requestWebSocket(polling.sid()).socket.awaitEnd();

    polling.hello();
  }

  /** The client may be in the middle of a long response, and cannot go back to polling. */
  @Test
  void anAttemptThatWasAnsweredMayTakeItsTime() throws Exception {
    RawPolling polling = rig.with(Timeout.ASSEMBLY, SlowDeadlines.ROOMY_MILLIS).polling();
    polling.postStatus();
    RawWebSocket socket = probe(polling);

    rig.requestWebSocket(rig.polling().sid()).socket.awaitEnd();

    socket.send("5");
    socket.hello();
  }

  @Test
  void aProbeIsAnsweredOnlyAfterALongPostSoThatTheClientKeepsPolling() throws Exception {
    RawPolling polling = rig.with(Timeout.PING_INTERVAL, 200).polling();
    String body =
        RawPolling.encode(
            Packets.command(0, "update", List.of(rig.stored().advance(new byte[Rig.MIB]))));
    polling.sendUnfinished(body.substring(0, 1000), body.length());
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isPositive());
    RawWebSocket socket = rig.requestWebSocket(polling.sid());
    socket.send("2probe");

    for (int poll = 0; poll < 3; poll++) {
      assertThat(polling.receive()).isEqualTo("2");
    }

    polling.posts.write(body.substring(1000));
    assertThat(socket.receive()).isEqualTo("3probe");
    polling.postStatus();
    socket.send("5");
    assertThat(socket.ack(0)).isEqualTo(RawClient.OK);
  }

  @Test
  void anAttemptEndsWithItsSession() throws Exception {
    RawPolling polling = rig.polling();
    RawWebSocket socket = probe(polling);

    polling.send("1");

    socket.socket.awaitEnd();
    rig.awaitCloses(CloseReason.CLIENT_CLOSED);
  }

  @Test
  void upgradesUnderTrafficLoseRepeatAndReorderNothing() throws Exception {
    OwnedRecord record = rig.stored(0);
    RawClient writer = rig.webSocket();
    AtomicBoolean done = new AtomicBoolean();
    Future<?> writing =
        rig.inBackground(
            () -> {
              for (int age = 1; !done.get(); age++) {
                assertThat(
                        writer.call(
                            "update",
                            List.of(record.advance(ByteBuffer.allocate(4).putInt(age).array()))))
                    .isEqualTo(RawClient.OK);
              }
            });

    List<Future<?>> upgrading = new ArrayList<>();
    for (int thread = 0; thread < 4; thread++) {
      upgrading.add(
          rig.inBackground(
              () -> {
                for (int i = 0; i < 75; i++) {
                  watchAcrossAnUpgrade(record);
                }
              }));
    }
    for (Future<?> sessions : upgrading) {
      outcome(sessions);
    }
    done.set(true);
    outcome(writing);
    assertThat(rig.closes()).containsOnly(CloseReason.CLIENT_CLOSED);
  }

  private void watchAcrossAnUpgrade(OwnedRecord record) throws IOException {
    RawPolling polling = rig.polling();
    polling.watch(record);
    polling.postStatus();
    List<Object> frames = polling.takeReceived();
    polling.poll();
    try (RawWebSocket socket = probe(polling)) {
      frames.add(polling.receive());
      frames.addAll(polling.takeReceived());
      socket.send("5");
      for (int i = 0; i < 9; i++) {
        frames.add(socket.receive());
      }
    }

    frames.removeIf("6"::equals);
    int first = ByteBuffer.wrap((byte[]) frames.get(2)).getInt();
    for (int i = 0; i + 2 < frames.size(); i += 3) {
      assertThat((String) frames.get(i)).startsWith("452-[\"ulda:changed\"");
      assertThat(ByteBuffer.wrap((byte[]) frames.get(i + 2)).getInt()).isEqualTo(first + i / 3);
    }
  }

  @Test
  void realClientsUpgradeWhileTheyWrite() throws Exception {
    List<Future<?>> sessions = new ArrayList<>();
    for (OwnedRecord record : rig.storedMany(24)) {
      sessions.add(
          rig.inBackground(
              () -> {
                UldaClient client = rig.client(Transport.UPGRADE);
                List<CompletableFuture<Reply>> replies = new ArrayList<>();
                for (int i = 0; i < 20; i++) {
                  replies.add(client.send(Command.update(List.of(record.advance()))));
                }
                client.awaitUpgrade();
                for (Future<Reply> reply : replies) {
                  assertThat(outcome(reply)).isEqualTo(Reply.OK);
                }
                assertThat(client.read(record.id())).containsExactly(record.current());
              }));
    }
    for (Future<?> session : sessions) {
      outcome(session);
    }
    assertThat(rig.closes()).isEmpty();
  }
}
