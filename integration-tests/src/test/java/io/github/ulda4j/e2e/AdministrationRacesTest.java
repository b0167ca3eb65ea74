package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An administrator's calls, beside clients that write and a server that stops. */
class AdministrationRacesTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aClientCannotKeepARecordFromBeingDeletedByWritingIt() throws Exception {
    OwnedRecord busy = rig.stored();
    OwnedRecord other = rig.stored();
    Administration administration = rig.server().administration();
    Fault lookup = rig.storage.after(Call.READ_WITNESSES).holdOnce();
    Future<?> deletion = rig.inBackground(() -> administration.delete(busy.id()));
    lookup.awaitHits(1);

    CompletableFuture<Reply> update = rig.client().send(Command.update(List.of(busy.advance())));
    eventually(() -> assertThat(update.isDone() || rig.used(Limit.QUEUE_SLOTS) > 0).isTrue());
    rig.client().update(other.advance());
    lookup.close();

    outcome(deletion);
    assertThat(outcome(update)).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
  }

  @Test
  void closingWaitsForADeletionThatIsBeingCommitted() throws Exception {
    long id = rig.stored().id();
    Administration administration = rig.server().administration();
    Fault commit = rig.storage.before(Call.APPLY).hold();
    Future<?> deletion = rig.inBackground(() -> administration.delete(id));
    commit.awaitHits(1);
    AtomicLong leftAfterClose = new AtomicLong(-1);

    Future<?> closing =
        rig.inBackground(
            () -> {
              rig.server().close();
              leftAfterClose.set(records());
            });
    eventually(() -> assertThat(closing.isDone() || rig.log.text().contains("waiting")).isTrue());
    commit.close();

    outcome(closing);
    outcome(deletion);
    assertThat(leftAfterClose).hasValue(0);
  }

  @Test
  void anImportThatIsStillReadingWhenTheServerClosesStoresNothing() throws Exception {
    InMemoryStorage source = new InMemoryStorage();
    source.create(List.of(new NewResource(new byte[1], new byte[1])));
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    Administration.of(source).exportTo(file);
    Administration administration = rig.server().administration();

    assertThatThrownBy(
            () ->
                administration.importFrom(
                    new ByteArrayInputStream(file.toByteArray()), read -> rig.server().close()))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("not running");

    assertThat(records()).isZero();
  }

  private long records() {
    return Administration.of(rig.records).listByOwner(null, 0, 0, 10).items().size();
  }
}
