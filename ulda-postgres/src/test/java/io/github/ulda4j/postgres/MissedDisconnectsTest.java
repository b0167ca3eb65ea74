package io.github.ulda4j.postgres;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A gap in a server's feed does not save a connection from a disconnect of its principal. */
class MissedDisconnectsTest extends Fixtures {
  private final Administration administration = Administration.of(open());

  @Test
  void aServerThatLostItsLeaseHasEveryPrincipalLogInAgain() {
    TcpProxy proxy = proxy();
    ClientBuilder clients = clientsOf(urlVia(proxy), Duration.ofMinutes(1));
    UldaClient anonymous = closeLater(clients.connect());
    UldaClient ann = closeLater(clients.auth("user", "ann").connect());

    proxy.refuse();
    database.execute("DELETE FROM ulda_members");
    administration.disconnect("ann");
    proxy.heal();

    ann.awaitDisconnect();
    anonymous.hello();
    closeLater(clients.auth("user", "bob").connect()).create(OwnedRecord.random());
  }

  @Test
  void soDoesAServerWhoseFeedKeepsFailing() {
    ClientBuilder clients = clientsOf(database.url(), Duration.ofSeconds(2)).auth("user", "ann");
    database.execute("ALTER PROCEDURE ulda_renew RENAME TO broken");

    for (int login = 0; login < 2; login++) {
      UldaClient ann = closeLater(clients.connect());
      administration.disconnect("ann");
      ann.awaitDisconnect();
    }
  }

  @Test
  void anOutageWithinTheLeaseDropsTheRevokedPrincipalAndKeepsTheOthers() {
    TcpProxy proxy = proxy();
    ClientBuilder clients = clientsOf(urlVia(proxy), Duration.ofSeconds(5));
    UldaClient ann = closeLater(clients.auth("user", "ann").connect());
    UldaClient bob = closeLater(clients.auth("user", "bob").connect());
    UldaClient watcher = closeLater(clients.connect());
    watcher.create(OwnedRecord.random());

    proxy.refuse();
    administration.disconnect("ann");
    watcher.awaitDisconnect();
    proxy.heal();

    ann.awaitDisconnect();
    bob.hello();
  }

  private ClientBuilder clientsOf(String url, Duration feedTimeout) {
    UldaServer server =
        UldaServer.builder()
            .storage(open(url, DEFAULTS.withFeedTimeout(feedTimeout)))
            .connectionPolicy(
                handshake ->
                    handshake.auth().get("user") instanceof String user
                        ? Admission.accept(() -> user)
                        : Admission.accept())
            .build();
    closeLater(server).listen("127.0.0.1", 0);
    return UldaClient.builder(URI.create("http://127.0.0.1:" + server.port()))
        .timeout(Duration.ofSeconds(30));
  }
}
