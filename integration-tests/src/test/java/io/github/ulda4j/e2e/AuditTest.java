package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Users.begin;
import static io.github.ulda4j.e2e.Users.firstPart;
import static io.github.ulda4j.e2e.Users.resize;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AuditTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Users users = new Users(rig);
  private final List<String> heard = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Boolean> mayListen = new CompletableFuture<>();

  AuditTest() {
    users.own(Ownership.byPrincipalName().withQuota(Quota.ofBytes(100)));
    rig.with(builder -> builder.auditListener(new Recorder()));
  }

  private final class Recorder implements AuditListener {
    @Override
    public void commandFinished(Event event) {
      mayListen.join();
      Access.Entry entry = event.access().entries().get(0);
      heard.add(
          "%s %s %d %s"
              .formatted(event.access().owner(), entry.action(), entry.id(), event.outcome()));
    }

    @Override
    public void connectionClosed(Principal principal, CloseReason reason) {
      heard.add(principal.getName() + " " + reason);
    }

    @Override
    public void eventsDropped(long count) {
      heard.add("dropped " + count);
    }
  }

  private void awaitHeard(String... events) {
    Rig.eventually(() -> assertThat(heard).containsExactly(events));
  }

  @Test
  void itHearsEveryOutcomeInOrderAndDelaysNoCommand() {
    UldaClient ann = users.connect("ann");
    UldaClient bob = users.connect("bob");
    OwnedRecord note = ann.create(OwnedRecord.random(1));
    long id = note.id();
    ann.read(id);
    ann.call(resize(note, 101));
    bob.call(Command.read(id));
    bob.call(firstPart(begin(bob, Action.UPDATE, 1), note.candidate(), 5));
    ann.delete(note.deletion());
    users.administration().disconnect("bob");

    mayListen.complete(true);

    awaitHeard(
        "ann CREATE " + id + " ok",
        "ann READ " + id + " ok",
        "ann UPDATE " + id + " too_large",
        "bob READ " + id + " not_found",
        "bob UPDATE " + id + " not_found",
        "ann DELETE " + id + " ok",
        "bob REVOKED");
  }

  @Test
  void eventsPastItsBudgetAreDroppedAndCounted() {
    rig.with(Limit.AUDIT_ENTRIES, 2);
    UldaClient ann = users.connect("ann");
    LongStream.rangeClosed(1, 5).forEach(id -> ann.call(Command.read(id)));

    mayListen.complete(true);

    awaitHeard("ann READ 1 not_found", "ann READ 2 not_found", "dropped 3");
  }

  @Test
  void aGracefulStopDeliversWhatWaits() throws Exception {
    UldaClient ann = users.connect("ann");
    ann.call(Command.read(1));
    Future<?> stop = rig.inBackground(rig.server()::close);
    rig.awaitCloses(CloseReason.SHUTDOWN);

    mayListen.complete(true);
    Rig.outcome(stop);

    assertThat(heard).containsExactly("ann READ 1 not_found", "ann SHUTDOWN");
  }
}
