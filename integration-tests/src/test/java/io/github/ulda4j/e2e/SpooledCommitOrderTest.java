package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.MIB;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A commit from the spool is in no record's queue at first, and still keeps its place. */
class SpooledCommitOrderTest {
  private static final int LARGE = 5 * MIB;
  private static final int ROOM_FOR_ONE = 9 * MIB;
  private static final int BATCH = 64;

  @RegisterExtension final Rig rig = new Rig();

  @BeforeEach
  void limitTheHeap(@TempDir Path spool) {
    rig.with(Limit.STAGING_BYTES, ROOM_FOR_ONE).with(builder -> builder.spoolDirectory(spool));
  }

  @Test
  void itDoesNotPassAHeldCommandOnItsRecord() throws Exception {
    rig.with(Limit.QUEUE_SLOTS, BATCH * 3 / 2).with(Timeout.OVERLOAD_WAIT, 600_000);
    List<OwnedRecord> records = rig.storedMany(BATCH);
    Command earlier = updateOf(records);
    UldaClient writer = rig.client();
    Command later = stageLarge(writer, records.get(0));
    Future<Reply> update;
    Future<Reply> commit;

    try (Fault filler = rig.storage.before(Call.APPLY).holdOnce()) {
      rig.client().send(updateOf(rig.storedMany(BATCH)));
      filler.awaitHits(1);
      update = rig.client().send(earlier);
      rig.awaitLog("Limit.QUEUE_SLOTS");
      assertThat(writer.read(rig.stored().id())).as("a command on another record").hasSize(1);

      // Only what is held back stays charged to this budget.
      long oneHeld = rig.used(Limit.ASSEMBLY_BYTES);
      commit = writer.send(later);
      eventually(
          () -> assertThat(commit.isDone() || rig.used(Limit.ASSEMBLY_BYTES) > oneHeld).isTrue());
    }

    assertThat(List.of(outcome(update), outcome(commit))).containsOnly(Reply.OK);
    assertThat(writer.readLarge(records.get(0).id())).isEqualTo(records.get(0).current());
  }

  @Test
  void itLeavesTheHeapToItsConnectionsLargeReadOfItsRecord() throws Exception {
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorageAdapter(rig.records) {
              /** A payload that is read whole needs the heap that a commit is loaded into. */
              @Override
              public boolean readsInPieces() {
                return false;
              }
            });
    OwnedRecord record = rig.stored(LARGE);
    Entry before = record.current();
    UldaClient client = rig.client();
    Command later = stageLarge(client, record);
    Future<Reply> read;
    Future<Reply> commit;

    try (Fault sizing = rig.storage.before(Call.READ).holdOnce()) {
      read = client.send(Command.readFragment(record.id(), 0));
      sizing.awaitHits(1);
      commit = client.send(later);
      rig.awaitUsed(Limit.PENDING_COMMANDS, 2);
    }

    assertThat(outcome(read).fragment().entry().witness()).isEqualTo(before.witness());
    assertThat(outcome(commit)).isEqualTo(Reply.OK);
  }

  private static Command updateOf(List<OwnedRecord> records) {
    return Command.update(records.stream().map(OwnedRecord::advance).toList());
  }

  /** Returns the commit of an update that is now in the spool. */
  private Command stageLarge(UldaClient client, OwnedRecord record) {
    String token = client.stage(Action.UPDATE, List.of(record.advance(new byte[LARGE])));
    rig.awaitUsed(Limit.SPOOL_BYTES, LARGE);
    return Command.commit(token);
  }
}
