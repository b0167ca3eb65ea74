package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.e2e.SlowDeadlines.ROOMY_MILLIS;
import static io.github.ulda4j.e2e.SlowDeadlines.onBothAtOnce;
import static io.github.ulda4j.e2e.SlowDeadlines.pace;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The deadlines of connections, uploads and pins. */
class TimeoutsTest {
  @RegisterExtension final Rig rig = new Rig();

  private void awaitClose(CloseReason reason, Timeout setting) {
    rig.awaitCloses(reason);
    rig.awaitLog("Timeout." + setting);
  }

  @Test
  void aClientThatNeverSendsConnectIsClosedAndOneThatDidStays() throws Exception {
    rig.with(Timeout.CONNECT, ROOMY_MILLIS);

    onBothAtOnce(
        rig,
        transport -> {
          RawClient connected = rig.raw(transport);
          assertThat(rig.open(transport).rest()).isEmpty();
          connected.hello();
        });

    rig.awaitCloses(CloseReason.CONNECT_TIMEOUT, CloseReason.CONNECT_TIMEOUT);
    rig.awaitLog("Timeout.CONNECT");
  }

  @Test
  void aClientStaysWhileItAnswersPingsAndIsClosedWhenItStops() throws Exception {
    rig.with(Timeout.PING_INTERVAL, 100).with(Timeout.PING_TIMEOUT, ROOMY_MILLIS);

    onBothAtOnce(
        rig,
        transport -> {
          RawClient client = rig.raw(transport);
          for (int ping = 0; ping < ROOMY_MILLIS / 100 + 3; ping++) {
            assertThat(client.receive()).isEqualTo("2");
            client.send("3");
          }
          eventually(() -> assertThat(rig.closes()).hasSize(2));
          client.answersPings = false;
          assertThat(client.rest()).isEmpty();
        });

    rig.awaitCloses(CloseReason.PING_TIMEOUT, CloseReason.PING_TIMEOUT);
    rig.awaitLog("Timeout.PING_TIMEOUT");
  }

  @Test
  void aPollingClientThatVanishesIsFoundByTheHeartbeat() throws Exception {
    RawPolling client =
        (RawPolling)
            rig.with(Timeout.PING_INTERVAL, 50)
                .with(Timeout.PING_TIMEOUT, 300)
                .open(Transport.POLLING);
    client.poll();
    client.polls.close();

    eventually(
        () ->
            assertThat(rig.closes())
                .singleElement()
                .isIn(CloseReason.PING_TIMEOUT, CloseReason.CLIENT_CLOSED));
  }

  @Test
  void aPostWhoseBodyNeverBeginsIsFoundByTheHeartbeat() throws Exception {
    rig.with(Timeout.PING_INTERVAL, 100).with(Timeout.PING_TIMEOUT, 500);
    RawPolling client = (RawPolling) rig.open(Transport.POLLING);
    client.sendUnfinished("", 1000);

    rig.awaitCloses(CloseReason.PING_TIMEOUT);
  }

  @OnBothTransports
  void aFrameThatStallsIsClosed(Transport transport) throws Exception {
    RawClient client = rig.with(Timeout.ASSEMBLY, 100).open(transport);
    client.sendUnfinished("40{", 1000);

    assertThat(client.rest()).isEmpty();
    awaitClose(CloseReason.ASSEMBLY_TIMEOUT, Timeout.ASSEMBLY);
  }

  @OnBothTransports
  void attachmentsThatTrickleInDoNotRenewTheDeadline(Transport transport) throws Exception {
    RawClient client = rig.with(Timeout.ASSEMBLY, 300).raw(transport);
    client.send(Packets.announcing(128), new byte[1]);
    for (int i = 0; i < 126 && rig.closes().isEmpty(); i++) {
      client.send(new byte[1]);
      pace(20);
    }

    assertThat(rig.closes()).containsExactly(CloseReason.ASSEMBLY_TIMEOUT);
  }

  @OnBothTransports
  void aClientThatAcceptsNoOutputIsClosed(Transport transport) throws Exception {
    OwnedRecord record = rig.stored(1_000_000);
    RawClient client = rig.with(Timeout.OUTPUT_STALL, 200).raw(transport);

    client.send(Packets.commands(16, "read", i -> List.of(record)));

    awaitClose(CloseReason.OUTPUT_STALLED, Timeout.OUTPUT_STALL);
  }

  /** The watcher answers no ping meanwhile, as if each were stuck behind the notification. */
  @Test
  void aSlowReceiverOfALargeNotificationKeepsItsHeartbeat() throws Exception {
    rig.with(Timeout.PING_INTERVAL, 100)
        .with(Timeout.PING_TIMEOUT, ROOMY_MILLIS)
        .with(Timeout.OUTPUT_STALL, ROOMY_MILLIS);
    OwnedRecord record = rig.stored();
    Entry large = record.advance(new byte[32 * Rig.MIB]);
    CountDownLatch watching = new CountDownLatch(2);
    Future<?> written =
        rig.inBackground(
            () -> {
              watching.await();
              rig.client().update(large);
            });

    onBothAtOnce(
        rig,
        transport -> {
          RawClient watcher = rig.raw(transport);
          watcher.watch(record);
          watching.countDown();
          assertThat(watcher.next().header()).contains("\"begin\"");

          watcher.answersPings = false;
          for (int part = 0; part < 32; part++) {
            assertThat(watcher.next().attachments().get(1)).hasSize(Rig.MIB);
            pace(ROOMY_MILLIS / 24);
          }

          assertThat(watcher.next().header()).contains("\"end\"");
          watcher.hello();
        });
    outcome(written);
  }

  @Test
  void anUploadExpiresHoweverBusyItIsKept() {
    UldaClient client = rig.with(Timeout.UPLOAD, 150).client();
    String token = client.call(Command.begin(Action.CREATE, 1)).token();
    AtomicInteger offset = new AtomicInteger();
    Entry oneByte = Entry.creation(new byte[1], new byte[1]);

    eventually(
        () ->
            assertThat(
                    client.call(
                        Command.part(
                            token, new Fragment(oneByte, 1_000_000, offset.getAndIncrement()))))
                .isEqualTo(refused(INVALID_REQUEST)));

    assertThat(rig.used(Limit.STAGING_BYTES)).isZero();
    rig.awaitLog("Timeout.UPLOAD");
    assertThat(client.call(Command.begin(Action.CREATE, 1))).matches(Reply::isOk);
  }

  @Test
  void aPinExpires() {
    UldaClient client = rig.with(Timeout.PIN, 100).client();
    long id = rig.stored(Rig.MIB + 1).id();
    assertThat(client.call(Command.readFragment(id, 0)).fragment().total()).isEqualTo(Rig.MIB + 1);

    rig.awaitUsed(Limit.PINNED_BYTES, 0);
    rig.awaitLog("Timeout.PIN");

    assertThat(client.call(Command.readFragment(id, Rig.MIB))).isEqualTo(refused(INVALID_REQUEST));
  }
}
