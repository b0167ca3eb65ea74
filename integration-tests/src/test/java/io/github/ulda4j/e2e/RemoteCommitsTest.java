package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.SharedStorage;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RemoteCommitsTest {
  private final SharedStorage.Store store = new SharedStorage.Store();
  private final FaultyStorage storage = FaultyStorage.wrap(new SharedStorage(store));

  @RegisterExtension
  final UldaServerExtension here = new UldaServerExtension(builder -> builder.storage(storage));

  @RegisterExtension
  final UldaServerExtension there =
      new UldaServerExtension(builder -> builder.storage(new SharedStorage(store)));

  /** Otherwise reads that keep overlapping would hold it back for ever. */
  @Test
  void aCommitFromAnotherServerDoesNotWaitForReadsThatBeganAfterIt() {
    UldaClient author = there.connect();
    OwnedRecord first = author.create(OwnedRecord.random());
    OwnedRecord second = author.create(OwnedRecord.random());
    UldaClient watcher = here.connect();
    watcher.read(first.id());
    Fault earlyRead = storage.before(Call.READ).holdOnce();
    here.connect().send(Command.read(second.id()));
    earlyRead.awaitHits(1);
    author.update(first.advance(), second.advance());

    CompletableFuture<Reply> lateReply;
    try (Fault lateRead = storage.before(Call.READ).holdOnce()) {
      lateReply = here.connect().send(Command.read(first.id()));
      lateRead.awaitHits(1);
      earlyRead.close();

      assertThat(watcher.awaitChange()).isEqualTo(Notification.of(first.current()));
    }
    assertThat(lateReply.join().entries()).containsExactly(first.current());
  }
}
