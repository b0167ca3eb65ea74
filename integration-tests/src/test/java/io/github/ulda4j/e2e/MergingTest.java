package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.STORAGE_ERROR;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.testkit.Reply.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Commands that share a storage call get the results that they would have had alone. */
class MergingTest {
  @RegisterExtension final Rig rig = new Rig();
  private final List<Integer> groups = new CopyOnWriteArrayList<>();
  private volatile Consumer<Long> beforeTouching = id -> {};

  @BeforeEach
  void useOneLane() {
    rig.storage = FaultyStorage.wrap(new OneLane());
  }

  @Test
  void aStreamOfOversizedReadsDoesNotKeepASmallOneFromFinishing() throws Exception {
    OwnedRecord huge = rig.stored(3 * Rig.MIB);
    OwnedRecord small = rig.stored();
    List<Long> touched = new CopyOnWriteArrayList<>();
    beforeTouching = touched::add;
    CompletableFuture<Reply> reply;
    try (Fault held = rig.storage.before(Call.CREATE).holdOnce()) {
      rig.client().send(Command.create(List.of(OwnedRecord.random().current())));
      held.awaitHits(1);
      rig.webSocket().send(Packets.commands(5, "read", i -> List.of(huge)));
      reply = rig.client().send(Command.read(small.id()));
      rig.awaitUsed(Limit.PENDING_COMMANDS, 7);
    }

    assertThat(reply.get().entries()).containsExactly(small.current());
    assertThat(touched)
        .filteredOn(id -> id == small.id())
        .as("one guess and one exact read")
        .hasSize(2);
  }

  /** Lets the commands of as many clients gather behind a call that is held. */
  private List<Reply> together(Command... commands) {
    List<CompletableFuture<Reply>> replies = new ArrayList<>();
    try (Fault held = rig.storage.before(Call.CREATE).holdOnce()) {
      rig.client().send(Command.create(List.of(OwnedRecord.random().current())));
      held.awaitHits(1);
      for (Command command : commands) {
        replies.add(rig.client().send(command));
      }
      rig.awaitUsed(Limit.PENDING_COMMANDS, 1 + commands.length);
    }
    eventually(() -> assertThat(replies).allMatch(Future::isDone));
    return replies.stream().map(CompletableFuture::join).toList();
  }

  private static Command update(OwnedRecord... records) {
    return Command.update(Stream.of(records).map(OwnedRecord::candidate).toList());
  }

  private void failAt(OwnedRecord record, RuntimeException failure) {
    beforeTouching =
        id -> {
          if (id == record.id()) {
            throw failure;
          }
        };
  }

  @Test
  void aWitnessThatChangesUnderAGroupRejectsItsOwnWholeCommandOnly() {
    OwnedRecord contested = rig.stored();
    OwnedRecord partner = rig.stored();
    Entry rival = contested.candidate();
    StoredWitness first = new StoredWitness(contested.current().witness());
    beforeTouching =
        id ->
            rig.records.applyGroup(
                List.of(
                    List.of(
                        new Mutation.Update(rival.id(), first, rival.witness(), rival.payload()))));

    assertThat(together(update(rig.stored()), update(partner, contested), update(rig.stored())))
        .containsExactly(Reply.OK, refused(CONFLICT), Reply.OK);
    assertThat(groups).containsExactly(3);
    assertThat(rig.client().read(partner.id())).containsExactly(partner.current());
  }

  @Test
  void theMembersOfARolledBackGroupRunAloneAndOnlyTheGuiltyOneFails() {
    OwnedRecord guilty = rig.stored();
    failAt(guilty, StorageException.rolledBack("a deadlock"));

    assertThat(together(update(rig.stored()), update(guilty), update(rig.stored())))
        .containsExactly(Reply.OK, Reply.UNANSWERED, Reply.OK);
    assertThat(groups).containsExactly(3, 1, 1, 1);
  }

  @Test
  void aMemberThatDoesNotFitStorageDoesNotMakeTheOthersTooLarge() {
    OwnedRecord large = rig.stored();
    failAt(large, StorageException.full("no room"));

    assertThat(together(update(large), update(rig.stored())))
        .containsExactly(refused(TOO_LARGE), Reply.OK);
    assertThat(groups).containsExactly(2, 1, 1);
  }

  @Test
  void aGroupOfUnknownOutcomeIsNeverRunAgain() {
    OwnedRecord record = rig.stored();
    failAt(record, StorageException.unknown("a timeout"));

    assertThat(together(update(record), update(rig.stored()))).containsOnly(Reply.UNANSWERED);
    assertThat(groups).containsExactly(2);
  }

  @Test
  void mergedCreatesGetTheirOwnIds() {
    List<OwnedRecord> records = Stream.generate(OwnedRecord::random).limit(3).toList();
    List<Entry> entries = records.stream().map(OwnedRecord::current).toList();

    List<Long> ids =
        together(Command.create(entries.subList(0, 2)), Command.create(entries.subList(2, 3)))
            .stream()
            .flatMap(reply -> reply.ids().stream())
            .toList();

    assertThat(rig.storage.calls(Call.CREATE)).as("the held one and the merged one").isEqualTo(2);
    UldaClient reader = rig.client();
    for (int i = 0; i < 3; i++) {
      records.get(i).created(ids.get(i));
      assertThat(reader.read(ids.get(i))).containsExactly(records.get(i).current());
    }
  }

  @Test
  void aMergedReadThatOverflowsOrMissesARecordFailsOnlyTheCommandAtFault() {
    OwnedRecord small = rig.stored();
    OwnedRecord large = rig.stored(Rig.MIB);

    List<Reply> replies =
        together(
            Command.read(small.id()),
            Command.read(rig.stored(3 * Rig.MIB).id()),
            Command.read(1),
            Command.read(large.id()));

    assertThat(groups).startsWith(4);
    assertThat(replies.get(0).entries()).containsExactly(small.current());
    assertThat(replies.subList(1, 3)).containsExactly(refused(TOO_LARGE), refused(NOT_FOUND));
    assertThat(replies.get(3).entries()).containsExactly(large.current());
  }

  @Test
  void aRecordThatCannotBeReadFailsOnlyItsOwnReader() {
    OwnedRecord damaged = rig.stored();
    OwnedRecord sound = rig.stored();
    failAt(damaged, new IllegalStateException("a damaged row"));

    List<Reply> replies = together(Command.read(damaged.id()), Command.read(sound.id()));

    assertThat(groups).containsExactly(2, 1, 1);
    assertThat(replies.get(0)).isEqualTo(refused(STORAGE_ERROR));
    assertThat(replies.get(1).entries()).containsExactly(sound.current());
  }

  @Test
  void aFailedGroupIsNotTriedMemberByMemberWhenEveryMemberFails() {
    Command[] reads =
        rig.storedMany(20).stream().map(r -> Command.read(r.id())).toArray(Command[]::new);
    beforeTouching =
        id -> {
          throw new IllegalStateException("a timeout");
        };

    assertThat(together(reads)).containsOnly(refused(STORAGE_ERROR));

    assertThat(groups).startsWith(20).hasSize(1 + 16);
  }

  @Test
  void manyMembersThatDoNotFitStorageLeaveTheLastOneItsChance() {
    List<OwnedRecord> records = rig.storedMany(20);
    long fits = records.get(19).id();
    beforeTouching =
        id -> {
          if (id != fits) {
            throw StorageException.full("no room");
          }
        };

    List<Reply> replies =
        together(records.stream().map(MergingTest::update).toArray(Command[]::new));

    assertThat(replies).containsOnly(refused(TOO_LARGE), Reply.OK).endsWith(Reply.OK);
  }

  private final class OneLane extends ForwardingStorage {
    OneLane() {
      super(rig.records);
    }

    @Override
    public int maxConcurrency() {
      return 1;
    }

    @Override
    public ReadResult read(long[] ids, long maxBytes) {
      groups.add(ids.length);
      Arrays.stream(ids).boxed().forEach(beforeTouching);
      return super.read(ids, maxBytes);
    }

    @Override
    public boolean[] applyGroup(List<List<Mutation>> batches) {
      groups.add(batches.size());
      batches.stream().flatMap(List::stream).map(Mutation::id).forEach(beforeTouching);
      return super.applyGroup(batches);
    }
  }
}
