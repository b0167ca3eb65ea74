package io.github.ulda4j.examples.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OrphansTest {
  @RegisterExtension
  static final RunningApplication application = new RunningApplication("--vault.orphan-age=0s");

  private final Device ann = application.signUp();
  private final UldaClient author = ann.connect();
  private final OwnedRecord note = author.create(OwnedRecord.random());

  @Test
  void clearingTheOrphanOfALostReplyReturnsItsQuota() {
    application.database.execute(
        "UPDATE tenants SET quota_records = 2 WHERE id = '" + ann.tenant() + "'");
    Command create = Command.create(List.of(OwnedRecord.random().current()));
    author.call(create); // The client never learns this ID.
    assertThat(author.call(create)).isEqualTo(Reply.refused(ErrorCode.TOO_LARGE));
    long orphan = ann.records().stream().filter(id -> id != note.id()).findAny().orElseThrow();

    assertThat(application.signUp().clearOrphan(orphan)).isZero();
    assertThat(ann.clearOrphan(orphan)).isOne();

    assertThat(ann.records()).containsExactly(note.id());
    assertThat(author.call(create).ids()).hasSize(1);
  }

  @Test
  void aRecordThatWasUpdatedOrHasALinkIsNoOrphan() {
    OwnedRecord copy = author.create(OwnedRecord.random());
    ann.json("POST", "links?seconds=600&copy=" + copy.id());
    author.update(note.advance());

    assertThat(ann.clearOrphan(note.id())).isZero();
    assertThat(ann.clearOrphan(copy.id())).isZero();
  }

  @Test
  void aWriteBetweenTheListingAndTheDeletionOfOrphansIsKept() throws Exception {
    UldaServer ulda = application.bean(UldaServer.class);
    try (Connection blocker = application.database.dataSource().getConnection()) {
      blocker.setAutoCommit(false);
      blocker.createStatement().execute("SELECT FROM ulda_resources FOR UPDATE");
      CompletableFuture<Reply> update = author.send(Command.update(List.of(note.advance())));
      await().until(() -> ulda.usage().get(Limit.PENDING_COMMANDS).used() == 1);
      CompletableFuture<Long> cleared =
          CompletableFuture.supplyAsync(() -> ann.clearOrphan(note.id()));
      await().until(OrphansTest::isDeleting);

      blocker.rollback();

      assertThat(update.get(30, SECONDS)).isEqualTo(Reply.OK);
      assertThat(cleared.get(30, SECONDS)).isZero();
    }
    assertThat(author.read(note.id())).containsExactly(note.current());
  }

  /** Tells whether a route has listed its records, and now waits to delete them. */
  private static boolean isDeleting() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(
            call ->
                call.getClassName().equals(Administration.class.getName())
                    && call.getMethodName().startsWith("delete"));
  }
}
