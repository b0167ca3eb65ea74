package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.CONFLICT;
import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class UploadsTest extends OnEveryTransport {
  @Test
  void aStagedDeleteOfHundredsIsOneCommitAndOneNotification() {
    UldaClient author = connect();
    List<OwnedRecord> records = author.create(records(300));
    List<OwnedRecord> kept = records.subList(0, 100);
    List<OwnedRecord> removed = records.subList(100, 300);
    List<Entry> updates = each(kept, OwnedRecord::candidate);
    String token =
        author.stage(Action.DELETE, concat(updates, each(removed, OwnedRecord::deletion)));
    UldaClient ofAll = watcherOf(records);
    UldaClient ofOne = watcherOf(kept.subList(0, 1));

    assertThat(author.call(Command.commit(token))).isEqualTo(Reply.OK);

    assertThat(ofAll.drainChanges())
        .containsExactly(new Notification(updates, each(removed, OwnedRecord::id), true));
    assertThat(ofOne.drainChanges()).containsExactly(Notification.of(updates.get(0)));
    assertRefused(author, Command.read(removed.get(199).id()), NOT_FOUND);
    assertRefused(author, Command.commit(token), INVALID_REQUEST);
  }

  @Test
  void aConflictAtTheEndKeepsTheWholeUploadOut() {
    UldaClient client = connect();
    List<OwnedRecord> records = client.create(records(130));
    List<Entry> good = each(records.subList(0, 129), OwnedRecord::candidate);

    String token =
        client.stage(Action.UPDATE, concat(good, List.of(records.get(129).candidate(2, EMPTY))));

    assertRefused(client, Command.commit(token), CONFLICT);
    assertStored(client, records);
  }

  @Test
  void aConnectionHasOneUploadThatNoOtherCanCommit() {
    UldaClient owner = connect();
    OwnedRecord record = owner.create(OwnedRecord.random());
    String token = owner.stage(Action.UPDATE, List.of(record.advance()));

    assertRefused(connect(), Command.commit(token), INVALID_REQUEST);
    assertRefused(owner, Command.begin(Action.UPDATE, 1), TOO_LARGE);

    assertThat(owner.call(Command.commit(token))).isEqualTo(Reply.OK);
    assertStored(owner, List.of(record));
  }

  @Test
  void aStagedCreateStillTakesOnlySixtyFourRecords() {
    assertRefused(connect(), Command.begin(Action.CREATE, 65), TOO_LARGE);
  }

  @Test
  void aCancelledUploadCannotBeCommitted() {
    UldaClient client = connect();
    OwnedRecord record = client.create(OwnedRecord.random());
    String token = client.stage(Action.UPDATE, List.of(record.candidate()));

    assertThat(client.call(Command.cancel(token))).isEqualTo(Reply.OK);

    assertRefused(client, Command.commit(token), INVALID_REQUEST);
    assertStored(client, List.of(record));
  }

  @Test
  void aWrongStepClearsTheUpload() {
    UldaClient client = connect();
    List<OwnedRecord> records = client.create(records(2));
    Entry first = records.get(0).candidate();
    Entry second = records.get(1).candidate(1, bytes(4));
    Step firstHalf = token -> Command.part(token, new Fragment(second, 8, 0));
    Step secondHalf = token -> Command.part(token, new Fragment(second, 8, 4));
    Step append = token -> Command.append(token, List.of(first));

    assertLastStepClears(client, Action.UPDATE, append, Command::commit);
    assertLastStepClears(client, Action.UPDATE, append, append);
    assertLastStepClears(client, Action.UPDATE, append, secondHalf);
    assertLastStepClears(client, Action.UPDATE, append, firstHalf, firstHalf);
    assertLastStepClears(client, Action.UPDATE, append, firstHalf, Command::commit);
    assertLastStepClears(client, Action.DELETE, append, firstHalf, secondHalf, Command::commit);

    assertStored(client, records);
  }

  private interface Step extends Function<String, Command> {}

  private static void assertLastStepClears(UldaClient client, Action action, Step... steps) {
    String token = client.call(Command.begin(action, 2)).token();
    for (int i = 0; i < steps.length - 1; i++) {
      assertThat(client.call(steps[i].apply(token))).isEqualTo(Reply.OK);
    }
    assertRefused(client, steps[steps.length - 1].apply(token), INVALID_REQUEST);
    assertRefused(client, Command.cancel(token), INVALID_REQUEST);
  }
}
