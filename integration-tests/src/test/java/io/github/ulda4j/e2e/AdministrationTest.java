package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Users.assertRefused;
import static io.github.ulda4j.e2e.Users.create;
import static io.github.ulda4j.e2e.Users.resize;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AdministrationTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Users users = new Users(rig);

  AdministrationTest() {
    users.own(Ownership.byPrincipalName());
  }

  @Test
  void anErasureTellsWatchersAndSparesOtherOwners() {
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random());
    users.connect("bob").create(OwnedRecord.random(7));

    assertThat(users.administration().erase("ann")).isOne();

    assertThat(ann.awaitChange().deleted()).containsExactly(note.id());
    assertRefused(ann, resize(note, 1), ErrorCode.NOT_FOUND);
    assertThat(users.administration().listUsage(null, 10).items())
        .containsExactly(new OwnerUsage("bob", 1, 7));
  }

  @Test
  void anAssignmentTakesTheRecordFromThoseWhoHadIt() {
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random(5));
    ann.update(note.advance(new byte[5]));

    assertThat(users.administration().assign("bob", note.id())).isOne();

    rig.awaitCloses(CloseReason.REVOKED);
    assertRefused(users.connect("ann"), resize(note, 1), ErrorCode.NOT_FOUND);
    assertThat(users.connect("bob").read(note.id())).containsExactly(note.current());
    users.assertUsage("ann", 0, 0);
    users.assertUsage("bob", 1, 5);
  }

  @Test
  void aFormerOwnerHearsNoUpdateThoughTheServerWasNotToldOfTheAssignment() {
    UldaClient ann = users.connect("ann");
    OwnedRecord note = ann.create(OwnedRecord.random());
    Administration.of(rig.records).assign("bob", note.id());

    users.connect("bob").update(note.advance());

    rig.awaitCloses(CloseReason.REVOKED);
    assertThat(ann.takeChanges()).isEmpty();
  }

  @Test
  void aCreatorDoesNotGoOnWatchingARecordThatWasErasedBeforeItsReply() {
    FaultyStorage.Fault held = rig.storage.after(FaultyStorage.Call.CREATE).hold();
    CompletableFuture<Reply> reply = users.connect("ann").send(create(1));
    held.awaitHits(1);

    assertThat(users.administration().erase("ann")).isOne();
    held.close();

    assertThat(reply.join().isOk()).isTrue();
    rig.awaitCloses(CloseReason.MISSED_CHANGE);
  }

  @Test
  void aDisconnectDropsOnlyThatPrincipal() {
    UldaClient ann = users.connect("ann");
    UldaClient bob = users.connect("bob");

    users.administration().disconnect("ann");

    ann.awaitDisconnect();
    bob.hello();
    rig.awaitCloses(CloseReason.REVOKED);
  }
}
