package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.STORAGE_ERROR;
import static io.github.ulda4j.e2e.Rig.outcome;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageException;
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
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What clients see when storage fails before a mutation, and after one has begun. */
class StorageFailuresTest {
  private static final IOException BROKEN = new IOException("broken");

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aFailureBeforeAMutationIsAFixedCodeAndPoisonsNothing() {
    OwnedRecord record = rig.stored();
    UldaClient watcher = rig.watcher(record);
    UldaClient client = rig.client();
    Command update = Command.update(List.of(record.advance()));

    rig.storage.before(Call.READ).failOnce(BROKEN);
    assertThat(client.call(Command.read(record.id()))).isEqualTo(refused(STORAGE_ERROR));
    rig.storage.before(Call.READ_WITNESSES).failOnce(BROKEN);
    assertThat(client.call(update)).isEqualTo(refused(STORAGE_ERROR));
    rig.storage.before(Call.APPLY).failOnce(StorageException.unavailable("no connection"));
    assertThat(client.call(update)).isEqualTo(refused(STORAGE_ERROR));
    assertThat(rig.used(Limit.SUBSCRIPTIONS)).as("only the watcher's").isOne();

    assertThat(client.call(update)).isEqualTo(Reply.OK);
    assertThat(watcher.drainChanges()).containsExactly(Notification.of(record.current()));
  }

  @ParameterizedTest
  @CsvSource({"WEBSOCKET,true", "WEBSOCKET,false", "POLLING,true", "POLLING,false"})
  void aFailureInAMutationClosesWriterAndWatchersWithoutAWord(
      Transport transport, boolean committed) throws Exception {
    OwnedRecord record = rig.stored();
    Entry before = record.current();
    RawClient watcher = rig.raw(transport);
    watcher.watch(record);
    UldaClient bystander = rig.watcher(rig.stored());
    RawClient writer = rig.raw(transport);
    (committed ? rig.storage.after(Call.APPLY) : rig.storage.before(Call.APPLY)).failOnce(BROKEN);

    writer.send(Packets.command(0, "update", List.of(record.advance())));

    assertThat(writer.rest()).isEmpty();
    assertThat(watcher.rest()).isEmpty();
    rig.awaitCloses(CloseReason.UNKNOWN_OUTCOME, CloseReason.UNKNOWN_OUTCOME);
    assertThat(rig.storage.calls(Call.APPLY)).as("it is never tried again").isOne();
    assertThat(bystander.read(record.id())).containsExactly(committed ? record.current() : before);
  }

  /** A client would not reconnect after "io server disconnect". */
  @OnBothTransports
  void aCreateOfUnknownOutcomeEndsTheTransportAndNotJustTheNamespace(Transport transport) {
    UldaClient writer = rig.client(transport);
    rig.storage.after(Call.CREATE).failOnce(BROKEN);

    assertThat(writer.call(Command.create(List.of(OwnedRecord.random().current()))))
        .isEqualTo(Reply.UNANSWERED);
    assertThat(writer.awaitDisconnect()).startsWith("transport ");
  }

  @OnBothTransports
  void repliesThatWereQueuedBeforeTheFailureStillArrive(Transport transport) throws Exception {
    OwnedRecord record = rig.stored();
    RawClient writer = rig.raw(transport);
    try (Fault first = rig.storage.before(Call.APPLY).holdOnce()) {
      rig.storage.before(Call.APPLY).failOnce(BROKEN);
      writer.send(Packets.commands(2, "update", i -> List.of(record.advance())));
      first.awaitHits(1);
    }

    assertThat(writer.rest()).containsExactly("430[" + RawClient.OK + "]");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, Integer.MAX_VALUE})
  void aWriteThatLosesItsCompareAndSetIsValidatedAgainAFewTimes(int losses) {
    AtomicInteger left = new AtomicInteger(losses);
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorage(rig.records) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) {
                return left.getAndDecrement() > 0 ? new boolean[1] : super.applyGroup(batches);
              }
            });

    Reply reply = rig.client().call(Command.update(List.of(rig.stored().advance())));

    assertThat(reply).isEqualTo(losses == 1 ? Reply.OK : refused(CONFLICT));
    assertThat(rig.storage.calls(Call.APPLY))
        .isBetween(2, 5)
        .isEqualTo(rig.storage.calls(Call.READ_WITNESSES));
  }

  @Test
  void anAdapterThatReturnsOtherRecordsIsAStorageError() {
    long other = rig.stored().id();
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorage(rig.records) {
              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                return super.read(new long[] {other}, maxBytes);
              }
            });

    assertThat(rig.client().call(Command.read(rig.stored().id())))
        .isEqualTo(refused(STORAGE_ERROR));
  }

  @Test
  void stuckCallsHoldUpOnlyTheirOwnRecords() throws Exception {
    UldaClient client = rig.client();
    List<OwnedRecord> stuck = rig.storedMany(5);
    List<Fault> holds = new ArrayList<>();
    for (OwnedRecord record : stuck) {
      Fault held = rig.storage.before(Call.APPLY).holdOnce();
      holds.add(held);
      client.send(Command.update(List.of(record.advance())));
      held.awaitHits(1);
    }
    Future<Reply> behind = client.send(Command.read(stuck.get(0).id()));

    OwnedRecord free = client.create(OwnedRecord.random());
    client.update(free.advance());
    assertThat(client.read(free.id())).containsExactly(free.current());
    assertThat(behind).isNotDone();

    holds.forEach(Fault::close);
    assertThat(outcome(behind).entries()).containsExactly(stuck.get(0).current());
  }
}
