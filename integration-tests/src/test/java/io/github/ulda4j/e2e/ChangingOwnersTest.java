package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the host said of a connection when it was admitted is asked again. */
class ChangingOwnersTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aLoginLastsWhileEveryPolicysCheckAgrees() {
    AtomicBoolean valid = new AtomicBoolean(true);
    ConnectionPolicy revocable = handshake -> Admission.acceptWhile(() -> "ann", valid::get);
    rig.with(
        builder ->
            builder.connectionPolicy(
                revocable.and(handshake -> Admission.acceptWhile(handshake.user(), () -> true))));
    UldaClient ann = rig.client();
    rig.server().checkLogins(user -> true);
    ann.hello();

    valid.set(false);
    rig.server().checkLogins(user -> true);

    rig.awaitCloses(CloseReason.REVOKED);
  }

  @Nested
  class WithTenants {
    private final Users users = new Users(rig);
    private final Map<String, String> tenants = new ConcurrentHashMap<>();
    private volatile CompletableFuture<?> directory = CompletableFuture.completedFuture(null);

    WithTenants() {
      Stream.of("ann", "bob", "eve").forEach(name -> tenants.put(name, "acme"));
      users.own(
          Ownership.by(
              user -> {
                if (!user.getName().equals("ann")) {
                  directory.join();
                }
                return tenants.get(user.getName());
              }));
    }

    @Test
    void someoneWhoHasLeftATenantIsClosedWhileAColleagueMissesNothing() {
      UldaClient ann = users.connect("ann");
      OwnedRecord record = ann.create(OwnedRecord.random());
      UldaClient bob = users.connect("bob");
      UldaClient eve = users.connect("eve");
      bob.read(record.id());
      eve.read(record.id());

      tenants.put("eve", "other");

      eventually(
          () -> {
            ann.update(record.advance());
            assertThat(bob.awaitChange()).isEqualTo(Notification.of(record.current()));
            assertThat(eve.isConnected()).isFalse();
          });
      rig.awaitCloses(CloseReason.REVOKED);
    }

    @ParameterizedTest
    @EnumSource(names = {"WEBSOCKET", "POLLING"})
    void commandsAndChangesWaitForAnAnswerThatIsDue(Transport transport) throws Exception {
      UldaClient ann = users.connect("ann");
      OwnedRecord record = ann.create(OwnedRecord.random());
      UldaClient bob = rig.clientBuilder().transport(transport).auth("user", "bob").connect();
      UldaClient eve = rig.clientBuilder().transport(transport).auth("user", "eve").connect();
      bob.read(record.id());
      eve.read(record.id());
      directory = new CompletableFuture<>();
      tenants.remove("eve");
      rig.server().checkLogins(user -> true);

      ann.update(record.advance());
      CompletableFuture<Reply> first = bob.send(Users.create(1));
      CompletableFuture<Reply> second = bob.send(Command.hello());
      CompletableFuture<Reply> refused = eve.send(Users.create(100));
      ann.hello();
      users.assertUsage("acme", 1, record.current().payload().length);
      assertThat(bob.takeChanges()).isEmpty();
      directory.complete(null);

      assertThat(outcome(first).isOk()).isTrue();
      assertThat(outcome(second)).isEqualTo(Reply.OK);
      assertThat(bob.takeChanges()).containsExactly(Notification.of(record.current()));
      assertThat(outcome(refused)).isEqualTo(Reply.UNANSWERED);
      assertThat(eve.takeChanges()).isEmpty();
      users.assertUsage("acme", 2, record.current().payload().length + 1);
    }

    @Test
    void anAdministratorCanDisconnectAnOwner() {
      tenants.put("eve", "other");
      UldaClient ann = users.connect("ann");
      UldaClient bob = users.connect("bob");
      UldaClient eve = users.connect("eve");

      users.administration().disconnect("acme");

      ann.awaitDisconnect();
      bob.awaitDisconnect();
      eve.hello();
    }
  }
}
