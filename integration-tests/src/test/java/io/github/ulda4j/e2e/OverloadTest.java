package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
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
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** While a shared budget is full, commands are held back and not refused. */
class OverloadTest {
  private static final String SUCCESS = "{\"ok\":true";
  private static final int READ_OF_ONE = HeapCost.MESSAGE + 64;

  @RegisterExtension final Rig rig = new Rig();

  static Stream<Arguments> roomForOneRead() {
    return Stream.of(Transport.WEBSOCKET, Transport.POLLING)
        .flatMap(
            transport ->
                Stream.of(
                    Arguments.of(transport, Limit.PENDING_COMMANDS, 1),
                    Arguments.of(transport, Limit.QUEUE_SLOTS, 1),
                    Arguments.of(transport, Limit.INGRESS_BYTES, READ_OF_ONE)));
  }

  @ParameterizedTest
  @MethodSource("roomForOneRead")
  void aFirstCommandWaitsForRoomAndNoLaterOneOvertakesIt(
      Transport transport, Limit limit, int value) throws Exception {
    RawClient client = rig.with(limit, value).raw(transport);
    try (Fault held = holdARead()) {
      Object read = Packets.command(0, "read", List.of(rig.stored()))[0];
      client.send(read, Packets.command(1, "read", List.of(rig.stored()))[0]);
      rig.awaitLog("Held back a command: it waits for Limit." + limit);
      rig.awaitUsed(Limit.ASSEMBLY_BYTES, READ_OF_ONE);
      assertThat(rig.used(limit)).isEqualTo(value);
    }
    assertThat(client.ack(0)).startsWith(SUCCESS);
    assertThat(client.ack(1)).startsWith(SUCCESS);
  }

  @Test
  void aCommandThatHasWaitedTooLongIsTooLarge() {
    UldaClient client =
        rig.with(Limit.PENDING_COMMANDS, 1).with(Timeout.OVERLOAD_WAIT, 50).client();
    try (Fault held = holdARead()) {
      assertThat(client.call(Command.read(rig.stored().id()))).isEqualTo(refused(TOO_LARGE));
      rig.awaitLog("Limit.PENDING_COMMANDS within Timeout.OVERLOAD_WAIT");
    }
    assertThat(client.read(rig.stored().id())).hasSize(1);
  }

  @Test
  void aStagedCommitWaitsLikeAnyOtherCommand() throws Exception {
    UldaClient writer = rig.with(Limit.PENDING_COMMANDS, 1).client();
    OwnedRecord record = rig.stored();
    String token = writer.stage(Action.UPDATE, List.of(record.advance(new byte[5000])));
    Future<Reply> commit;
    try (Fault held = holdARead()) {
      commit = writer.send(Command.commit(token));
      rig.awaitLog("Held back a command");
    }
    assertThat(outcome(commit)).isEqualTo(Reply.OK);
    assertThat(writer.read(record.id())).containsExactly(record.current());
  }

  @Test
  void aCommandThatIsHeldBackGoesWithItsConnection() throws Exception {
    Users users = new Users(rig.with(Limit.PENDING_COMMANDS, 1));
    OwnedRecord record = rig.stored();
    try (Fault held = holdARead()) {
      users.connect("ann").send(Command.update(List.of(record.candidate())));
      rig.awaitLog("Held back a command");
      rig.server().disconnect(principal -> true);
      rig.awaitCloses(CloseReason.REVOKED);
      rig.awaitUsed(Limit.ASSEMBLY_BYTES, 0);
    }
    assertThat(rig.client().read(record.id())).containsExactly(record.current());
  }

  @Test
  void everyReadOfAReconnectStormIsAnswered() throws Exception {
    rig.with(Limit.QUEUE_SLOTS, 256);
    List<RawClient> clients = connect(Transport.WEBSOCKET, 40);
    try (Fault held = rig.storage.before(Call.READ).hold()) {
      for (RawClient client : clients) {
        client.send(Packets.command(0, "read", rig.storedMany(64)));
      }
      rig.awaitUsed(Limit.ASSEMBLY_BYTES, 37 * (HeapCost.MESSAGE + 64 * 64));
    }
    for (RawClient client : clients) {
      assertThat(client.ack(0)).startsWith(SUCCESS);
    }
  }

  @OnBothTransports
  void largeWritesThatFindNoRoomStayInTheirSocketsAndNobodyIsEvicted(Transport transport)
      throws Exception {
    rig.with(Limit.INGRESS_BYTES, Rig.MIB).with(Limit.ASSEMBLY_BYTES, 6 * Rig.MIB);
    List<Future<?>> writes = new ArrayList<>();
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      for (RawClient client : connect(transport, 24)) {
        Object update = List.of(rig.stored().advance(new byte[400_000]));
        writes.add(
            rig.inBackground(
                () -> assertThat(client.call("update", update)).isEqualTo(RawClient.OK)));
      }
      rig.awaitLog("Held back a command: it waits for Limit.INGRESS_BYTES");
      rig.awaitLog("Held back a packet: it waits for Limit.ASSEMBLY_BYTES");
    }
    for (Future<?> write : writes) {
      outcome(write);
    }
    assertThat(rig.closes()).isEmpty();
  }

  @Test
  void readsWaitForClientsToTakeTheirRepliesAndNobodyIsEvicted() throws Exception {
    rig.with(Limit.OUTBOUND_BYTES, Rig.MIB);
    List<RawClient> clients = connect(Transport.POLLING, 24);
    for (RawClient client : clients) {
      List<OwnedRecord> records = Stream.generate(() -> rig.stored(1000)).limit(64).toList();
      client.send(Packets.command(0, "read", records));
    }
    rig.awaitLog("Held back a command: it waits for Limit.OUTBOUND_BYTES");
    List<Future<?>> reads = new ArrayList<>();
    for (RawClient client : clients) {
      reads.add(rig.inBackground(() -> assertThat(client.ack(0)).startsWith(SUCCESS)));
    }
    for (Future<?> read : reads) {
      outcome(read);
    }
    assertThat(rig.closes()).isEmpty();
  }

  private Fault holdARead() {
    Fault held = rig.storage.before(Call.READ).holdOnce();
    rig.client().send(Command.read(rig.stored().id()));
    held.awaitHits(1);
    return held;
  }

  private List<RawClient> connect(Transport transport, int count) throws IOException {
    List<RawClient> clients = new ArrayList<>();
    while (clients.size() < count) {
      clients.add(rig.raw(transport));
    }
    return clients;
  }
}
