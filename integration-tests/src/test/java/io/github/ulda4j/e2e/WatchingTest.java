package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.NOT_FOUND;
import static io.github.ulda4j.ErrorCode.NOT_READY;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WatchingTest extends OnEveryTransport {
  @Test
  void eachWatcherOfAMixedDeleteHearsOfItsOwnRecordsOnce() {
    UldaClient author = connect();
    OwnedRecord note = author.create(OwnedRecord.random());
    OwnedRecord index = author.create(OwnedRecord.random());
    UldaClient ofBoth = watcherOf(List.of(note, index));
    ofBoth.read(index.id());
    UldaClient ofNote = watcherOf(List.of(note));

    author.delete(note.deletion(), index.advance(EMPTY));

    assertThat(ofBoth.drainChanges())
        .containsExactly(new Notification(List.of(index.current()), List.of(note.id()), false));
    assertThat(ofNote.drainChanges())
        .containsExactly(new Notification(List.of(), List.of(note.id()), false));
    assertThat(author.drainChanges()).isEmpty();
    assertRefused(author, Command.read(note.id()), NOT_FOUND);
    assertStored(author, List.of(index));
  }

  @Test
  void aRefusedReadWatchesNothing() {
    UldaClient author = connect();
    UldaClient reader = connect();
    OwnedRecord record = author.create(OwnedRecord.random());
    assertRefused(reader, Command.read(record.id(), ABSENT), NOT_FOUND);

    author.update(record.advance());

    assertThat(reader.drainChanges()).isEmpty();
  }

  @Test
  void whoeverCreatesOrUpdatesARecordWatchesIt() {
    UldaClient creator = connect();
    UldaClient editor = connect();
    OwnedRecord record = creator.create(OwnedRecord.random());

    editor.update(record.advance());
    assertThat(creator.awaitChange()).isEqualTo(Notification.of(record.current()));

    creator.update(record.advance());
    assertThat(editor.awaitChange()).isEqualTo(Notification.of(record.current()));
  }

  @Test
  void aClosedSessionHearsNothingAndIsRefusedEverything() {
    UldaClient author = connect();
    OwnedRecord record = author.create(OwnedRecord.random());
    UldaClient watcher = watcherOf(List.of(record));

    watcher.closeSession();
    author.update(record.advance());

    assertRefused(watcher, Command.read(record.id()), NOT_READY);
    assertThat(watcher.drainChanges()).isEmpty();
  }

  @Test
  void pipelinedUpdatesOfARecordAreAppliedAndHeardInOrder() {
    UldaClient author = connect();
    OwnedRecord record = author.create(OwnedRecord.random());
    UldaClient watcher = watcherOf(List.of(record));
    List<Entry> updates = Stream.generate(record::advance).limit(200).toList();

    List<CompletableFuture<Reply>> replies =
        updates.stream().map(entry -> author.send(update(entry))).toList();

    assertThat(replies).extracting(CompletableFuture::join).containsOnly(Reply.OK);
    assertThat(watcher.drainChanges()).isEqualTo(updates.stream().map(Notification::of).toList());
  }
}
