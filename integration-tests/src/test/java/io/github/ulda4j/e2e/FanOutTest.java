package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Notifications under the kinds of traffic that have broken other Socket.IO servers. */
class FanOutTest {
  @RegisterExtension final Rig rig = new Rig();

  @OnBothTransports
  void severalWritersReachOneWatcherWithNoAttachmentLostOrSwapped(Transport transport)
      throws Exception {
    UldaClient watcher = rig.client(transport);
    Map<Long, Queue<Entry>> expected = new HashMap<>();
    List<Future<?>> writers = new ArrayList<>();
    for (OwnedRecord record : rig.storedMany(6)) {
      watcher.read(record.id());
      List<Entry> updates = Stream.generate(record::advance).limit(100).toList();
      expected.put(record.id(), new ArrayDeque<>(updates));
      writers.add(writeInBackground(updates));
    }

    for (int i = 0; i < 600; i++) {
      Notification change = watcher.awaitChange();
      assertThat(change)
          .isEqualTo(Notification.of(expected.get(change.updated().get(0).id()).remove()));
    }
    for (Future<?> writer : writers) {
      outcome(writer);
    }
    assertThat(watcher.drainChanges()).isEmpty();
  }

  @Test
  void aPollingWatcherKeepsUpWithContinuousUpdatesWhileItSendsCommands() throws Exception {
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.client(Transport.POLLING);
    watcher.read(record.id());
    List<Entry> updates = Stream.generate(record::advance).limit(500).toList();
    Future<?> writer = writeInBackground(updates);

    List<Notification> heard = new ArrayList<>();
    while (!writer.isDone()) {
      heard.addAll(watcher.drainChanges());
    }
    heard.addAll(watcher.drainChanges());

    outcome(writer);
    assertThat(heard).isEqualTo(updates.stream().map(Notification::of).toList());
  }

  @Test
  void twoPollingClientsThatRaceForOneRecordDoNotDeadlock() throws Exception {
    OwnedRecord record = rig.stored();
    List<Entry> updates = Stream.generate(record::advance).limit(100).toList();
    AtomicInteger wins = new AtomicInteger();
    ThrowingRunnable racer =
        () -> {
          UldaClient client = rig.client(Transport.POLLING);
          for (Entry update : updates) {
            Reply reply = client.call(Command.update(List.of(update)));
            assertThat(reply).isIn(Reply.OK, refused(CONFLICT));
            wins.addAndGet(reply.isOk() ? 1 : 0);
          }
        };

    for (Future<?> client : List.of(rig.inBackground(racer), rig.inBackground(racer))) {
      outcome(client);
    }

    assertThat(wins).hasValue(updates.size());
  }

  @OnBothTransports
  void watchersThatDropDuringFanOutCostTheOthersNothing(Transport transport) throws Exception {
    OwnedRecord record = rig.stored();
    List<RawClient> leaving = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      leaving.add(rig.raw(transport));
      leaving.get(i).watch(record);
    }
    RawClient staying = rig.raw(transport);
    staying.watch(record);
    List<Entry> updates = Stream.generate(record::advance).limit(300).toList();
    Future<?> writer = writeInBackground(updates);

    for (int i = 0; i < updates.size(); i++) {
      assertThat(staying.next().attachments())
          .containsExactly(updates.get(i).witness(), updates.get(i).payload());
      if (i < leaving.size()) {
        leaving.get(i).close();
      }
    }

    outcome(writer);
    rig.awaitUsed(Limit.SUBSCRIPTIONS, 2);
    assertThat(rig.closes()).containsOnly(CloseReason.CLIENT_CLOSED);
  }

  @Test
  void ordinaryFramingIsUsedUpTo64EntriesAndTheLargestAttachment() {
    List<OwnedRecord> records = rig.storedMany(65);
    UldaClient watcher = rig.client();
    records.forEach(record -> watcher.read(record.id()));
    UldaClient writer = rig.client();

    writer.update(records.stream().limit(64).map(OwnedRecord::advance).toArray(Entry[]::new));
    writer.update(records.stream().map(OwnedRecord::advance).toArray(Entry[]::new));
    writer.update(records.get(0).advance(new byte[1_100_000]));
    writer.update(records.get(0).advance(new byte[1_100_001]));

    assertThat(watcher.drainChanges())
        .map(Notification::fragmented)
        .containsExactly(false, true, false, true);
  }

  private Future<?> writeInBackground(List<Entry> updates) throws IOException {
    RawClient writer = rig.webSocket();
    return rig.inBackground(
        () -> {
          for (Entry update : updates) {
            assertThat(writer.call("update", List.of(update))).isEqualTo(RawClient.OK);
          }
        });
  }
}
