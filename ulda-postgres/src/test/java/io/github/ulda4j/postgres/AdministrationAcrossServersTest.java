package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What an administrator does on one server reaches the watchers of both. */
class AdministrationAcrossServersTest extends Fixtures {
  private final UldaServer here = serveOwners();
  private final UldaServer there = serveOwners();
  private final OwnedRecord note = logIn(here, "ann").create(OwnedRecord.random());
  private final List<UldaClient> watchers = List.of(watch(here), watch(there));

  @Test
  void aDeletionIsAnnounced() {
    assertThat(here.administration().delete(note.id())).isOne();

    watchers.forEach(
        watcher -> assertThat(watcher.awaitChange().deleted()).containsExactly(note.id()));
  }

  @Test
  void anErasureIsAnnouncedAndLeavesNoUsage() {
    assertThat(here.administration().erase("ann")).isOne();

    watchers.forEach(
        watcher -> assertThat(watcher.awaitChange().deleted()).containsExactly(note.id()));
    assertThat(there.administration().listUsage(null, 9).items()).isEmpty();
  }

  @Test
  void anAssignmentDropsTheFormerOwnerBeforeTheNewOnesFirstWrite() {
    UldaClient bob = logIn(there, "bob");

    here.administration().assign("bob", note.id());
    bob.call(Command.update(List.of(note.advance())));

    for (UldaClient watcher : watchers) {
      watcher.awaitDisconnect();
      assertThat(watcher.takeChanges()).isEmpty();
    }
    assertThat(logIn(there, "ann").call(Command.read(note.id())))
        .isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
    await()
        .untilAsserted(
            () -> assertThat(logIn(there, "bob").read(note.id())).containsExactly(note.current()));
  }

  @Test
  void aDisconnectDropsThatPrincipalAndNobodyElse() {
    UldaClient bob = logIn(there, "bob");

    here.administration().disconnect("ann");

    watchers.forEach(UldaClient::awaitDisconnect);
    bob.hello();
  }

  private UldaServer serveOwners() {
    return closeLater(
            UldaServer.builder()
                .storage(open())
                .connectionPolicy(
                    handshake -> {
                      String user = String.valueOf(handshake.auth().get("user"));
                      return Admission.accept(() -> user);
                    })
                .ownership(Ownership.byPrincipalName())
                .build())
        .listen("127.0.0.1", 0);
  }

  private UldaClient logIn(UldaServer server, String user) {
    URI uri = URI.create("http://127.0.0.1:" + server.port());
    return closeLater(
        UldaClient.builder(uri).auth("user", user).timeout(Duration.ofSeconds(60)).connect());
  }

  private UldaClient watch(UldaServer server) {
    UldaClient watcher = logIn(server, "ann");
    watcher.read(note.id());
    return watcher;
  }
}
