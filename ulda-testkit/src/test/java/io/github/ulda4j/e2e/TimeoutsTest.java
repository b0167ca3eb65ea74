package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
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
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The deadlines of connections, uploads and pins. */
class TimeoutsTest {
  @RegisterExtension final Rig rig = new Rig();

  private void awaitClose(CloseReason reason, Timeout setting) {
    rig.awaitCloses(reason);
    rig.awaitLog("Timeout." + setting);
  }

  @OnBothTransports
  void aClientThatNeverSendsConnectIsClosedAndOneThatDidStays(Transport transport)
      throws Exception {
    RawClient connected = rig.with(Timeout.CONNECT, 1200).raw(transport);

    assertThat(rig.open(transport).rest()).isEmpty();

    awaitClose(CloseReason.CONNECT_TIMEOUT, Timeout.CONNECT);
    connected.hello();
  }

  @OnBothTransports
  void aClientStaysWhileItAnswersPingsAndIsClosedWhenItStops(Transport transport) throws Exception {
    RawClient client =
        rig.with(Timeout.PING_INTERVAL, 100).with(Timeout.PING_TIMEOUT, 800).raw(transport);
    for (int ping = 0; ping < 10; ping++) {
      assertThat(client.receive()).isEqualTo("2");
      client.send("3");
    }

    client.answersPings = false;
    assertThat(client.rest()).isEmpty();
    awaitClose(CloseReason.PING_TIMEOUT, Timeout.PING_TIMEOUT);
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
    client.send(Packets.announcing(128));
    for (int i = 0; i < 127 && rig.closes().isEmpty(); i++) {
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
  @OnBothTransports
  void aSlowReceiverOfALargeNotificationKeepsItsHeartbeat(Transport transport) throws Exception {
    rig.with(Timeout.PING_INTERVAL, 100)
        .with(Timeout.PING_TIMEOUT, 1000)
        .with(Timeout.OUTPUT_STALL, 1000);
    OwnedRecord record = rig.stored();
    Entry large = record.advance(new byte[32 * Rig.MIB]);
    RawClient watcher = rig.raw(transport);
    watcher.watch(record);
    Future<?> written = rig.inBackground(() -> rig.client().update(large));
    assertThat(watcher.next().header()).contains("\"begin\"");

    watcher.answersPings = false;
    for (int part = 0; part < 32; part++) {
      assertThat(watcher.next().attachments().get(1)).hasSize(Rig.MIB);
      pace(45);
    }

    assertThat(watcher.next().header()).contains("\"end\"");
    watcher.hello();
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
    assertThat(client.call(Command.begin(Action.CREATE, 1))).matches(Reply::isOk);
  }

  @Test
  void aPinExpires() {
    UldaClient client = rig.with(Timeout.PIN, 100).client();
    long id = rig.stored(Rig.MIB + 1).id();
    assertThat(client.call(Command.readFragment(id, 0)).fragment().total()).isEqualTo(Rig.MIB + 1);

    rig.awaitUsed(Limit.PINNED_BYTES, 0);

    assertThat(client.call(Command.readFragment(id, Rig.MIB))).isEqualTo(refused(INVALID_REQUEST));
  }

  /** Plays a slow link. */
  private static void pace(long millis) {
    LockSupport.parkNanos(MILLISECONDS.toNanos(millis));
  }
}
