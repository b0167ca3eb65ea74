package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.NOT_READY;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stopping, gracefully and by force, and what the health routes say. */
class ShutdownTest {
  @RegisterExtension final Rig rig = new Rig();

  private int status(String route) throws IOException {
    return rig.http().get(route).status();
  }

  private Future<?> beginToClose() {
    Future<?> closed = rig.inBackground(rig.server()::close);
    eventually(() -> assertThat(rig.server().isReady()).isFalse());
    return closed;
  }

  @OnBothTransports
  void acceptedWorkIsFinishedAndAnsweredWhileNewWorkIsNotReady(Transport transport)
      throws Exception {
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.client(transport);
    watcher.read(record.id());
    UldaClient writer = rig.client(transport);
    List<Entry> updates = List.of(record.advance(), record.advance(new byte[Rig.MIB]));
    List<CompletableFuture<Reply>> replies;
    Future<?> closed;
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      replies =
          updates.stream().map(update -> writer.send(Command.update(List.of(update)))).toList();
      rig.awaitUsed(Limit.PENDING_COMMANDS, 2);
      closed = beginToClose();

      assertThat(writer.call(Command.read(record.id()))).isEqualTo(refused(NOT_READY));
      assertThat(watcher.call(Command.hello())).isEqualTo(refused(NOT_READY));
      assertThat(status(RawClient.ENDPOINT + "polling")).isEqualTo(503);
      assertThat(status("/ready")).isEqualTo(503);
      assertThat(status("/health")).isEqualTo(200);
      assertThat(closed).isNotDone();
    }

    outcome(closed);
    for (int i = 0; i < 2; i++) {
      assertThat(outcome(replies.get(i))).isEqualTo(Reply.OK);
      assertThat(watcher.awaitChange()).isEqualTo(Notification.of(updates.get(i)));
    }
    rig.awaitCloses(CloseReason.SHUTDOWN, CloseReason.SHUTDOWN);
    assertThat(rig.log.text()).doesNotContain("by force");
  }

  @Test
  void aReplyWaitsForAPollingClientThatIsBetweenPolls() throws Exception {
    RawPolling client = rig.polling();
    client.send(Packets.command(0, "update", List.of(rig.stored().advance())));
    eventually(() -> assertThat(rig.used(Limit.OUTBOUND_BYTES)).isPositive());

    Future<?> closed = beginToClose();

    assertThat(client.rest()).containsExactly("430[" + RawClient.OK + "]");
    outcome(closed);
  }

  @OnBothTransports
  void aPausedClientGetsAnAckForEveryWriteThatWasApplied(Transport transport) throws Exception {
    OwnedRecord record = rig.stored();
    RawClient client = rig.with(Limit.CONNECTION_COMMANDS, 4).raw(transport);
    Future<?> closed;
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      client.send(Packets.commands(100, "update", i -> List.of(record.advance())));
      rig.awaitUsed(Limit.PENDING_COMMANDS, 4);
      closed = beginToClose();
    }

    List<String> replies = client.rest();

    outcome(closed);
    assertThat(replies)
        .filteredOn(reply -> !reply.contains("not_ready"))
        .hasSize(4)
        .allMatch(reply -> reply.contains(RawClient.OK));
    assertThat(rig.storage.calls(Call.APPLY)).isEqualTo(4);
  }

  @Test
  void theWaitForAcceptedWorkHasALimit() throws Exception {
    RawClient client = rig.with(Timeout.SHUTDOWN, 100).webSocket();
    try (Fault held = rig.storage.before(Call.APPLY).hold()) {
      client.send(Packets.command(0, "update", List.of(rig.stored().advance())));
      held.awaitHits(1);

      outcome(beginToClose());
    }

    assertThat(client.rest()).isEmpty();
    rig.awaitLog("Timeout.SHUTDOWN");
  }

  @OnBothTransports
  void closeNowCutsAGracefulStopShortAndStartsNoFurtherStorageCall(Transport transport)
      throws Exception {
    OwnedRecord record = rig.stored();
    RawClient client = rig.with(Timeout.SHUTDOWN, 600_000).raw(transport);
    try (Fault held = rig.storage.before(Call.READ).hold()) {
      client.send(Packets.commands(3, "read", i -> List.of(record)));
      held.awaitHits(1);
      rig.awaitUsed(Limit.PENDING_COMMANDS, 3);
      Future<?> closed = beginToClose();

      rig.server().closeNow();

      outcome(closed);
      assertThat(client.rest()).isEmpty();
      assertThat(rig.storage.calls(Call.READ)).isOne();
      rig.awaitUsed(Limit.PENDING_COMMANDS, 0);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noThreadIsLeftBehind(boolean byForce) throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    CountDownLatch asked = new CountDownLatch(1);
    rig.with(
        builder ->
            builder.proofVerifier(
                candidate -> {
                  asked.countDown();
                  return !byForce || new CountDownLatch(1).await(600, SECONDS);
                }));
    List<RawClient> clients = List.of(rig.polling(), rig.webSocket());
    OwnedRecord record = rig.stored();
    for (RawClient client : clients) {
      client.send(Packets.command(0, "update", List.of(record.advance())));
    }
    asked.await();
    assertThat(status("/ready")).isEqualTo(200);

    if (byForce) {
      rig.server().closeNow();
    } else {
      for (RawClient client : clients) {
        client.close();
      }
      rig.server().close();
    }

    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !before.contains(thread))
                .map(Thread::getName)
                .allMatch(
                    name -> name.matches("(ulda-client|Ok|EventThread|engine.io-client).*"),
                    "a client's"));
  }

  @Test
  void storageThatTheServerOpenedIsClosedAfterItsLastCall() throws Exception {
    List<String> events = new CopyOnWriteArrayList<>();
    FaultyStorage storage =
        FaultyStorage.wrap(
            new ForwardingStorage(rig.records) {
              @Override
              public long[] create(List<NewResource> batch) {
                events.add("create");
                return super.create(batch);
              }

              @Override
              public void close() {
                events.add("close");
              }
            });
    Future<?> closed;
    try (UldaServer server = UldaServer.builder().openStorage(() -> storage).build();
        RawClient client = new RawWebSocket(server.listen("127.0.0.1", 0).port(), "")) {
      client.readHandshake();
      client.connect();
      try (Fault held = storage.before(Call.CREATE).hold()) {
        client.send(Packets.command(0, "create", List.of(OwnedRecord.random().current())));
        held.awaitHits(1);
        closed = rig.inBackground(server::close);
        eventually(() -> assertThat(server.isReady()).isFalse());
      }
      assertThat(client.rest()).singleElement().asString().contains("\"ok\":true");
      outcome(closed);
      assertThat(server.usage().values()).allMatch(usage -> usage.used() == 0);
    }
    assertThat(events).containsExactly("create", "close");
  }

  @Test
  void readyFollowsStorageAndHealthDoesNot() throws Exception {
    assertThat(status("/ready")).isEqualTo(200);
    try (Fault failing = rig.storage.before(Call.READ_WITNESSES).fail(new IOException())) {
      assertThat(status("/ready")).isEqualTo(503);
      assertThat(status("/health")).isEqualTo(200);
      rig.client().hello();
    }
    assertThat(status("/ready")).isEqualTo(200);
  }

  @Test
  void readyAnswersWhileStorageHangsAndCostsItOneCall() throws Exception {
    try (Fault hanging = rig.storage.before(Call.READ_WITNESSES).hold()) {
      HttpSocket probe = rig.http();
      Future<?> first =
          rig.inBackground(() -> assertThat(probe.get("/ready").status()).isEqualTo(503));
      hanging.awaitHits(1);

      assertThat(status("/health")).isEqualTo(200);
      outcome(first);
      assertThat(status("/ready")).isEqualTo(503);
      assertThat(rig.storage.calls(Call.READ_WITNESSES)).isOne();
    }
    eventually(() -> assertThat(status("/ready")).isEqualTo(200));
  }
}
