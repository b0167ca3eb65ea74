package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConnectionPolicyTest {
  @RegisterExtension final UldaServerExtension ulda = new UldaServerExtension();

  private static Admission byName(Handshake handshake) {
    return handshake.auth().get("name") instanceof String name
        ? Admission.accept(() -> name)
        : Admission.accept();
  }

  @ParameterizedTest
  @EnumSource
  void itSeesTheHeadersTheAddressAndTheAuthObject(Transport transport) {
    AtomicReference<Handshake> seen = new AtomicReference<>();
    ulda.start(
        server ->
            server.connectionPolicy(
                handshake -> {
                  seen.set(handshake);
                  return Admission.accept();
                }));

    ulda.client()
        .transport(transport)
        .header("X-Tenant", "north")
        .header("Cookie", "theme=dark; login=s3cret")
        .auth("device", Map.of("tags", List.of("ü", true)))
        .connect();

    Handshake handshake = seen.get();
    assertThat(handshake.header("x-TENANT")).contains("north");
    assertThat(handshake.cookie("login")).contains("s3cret");
    assertThat(handshake.auth()).containsEntry("device", Map.of("tags", List.of("ü", true)));
    assertThat(((InetSocketAddress) handshake.remoteAddress()).getHostString())
        .isEqualTo("127.0.0.1");
    assertThat(handshake.user()).isNull();
    assertThat(handshake.session()).isEmpty();
    assertThat(handshake.toString()).doesNotContain("s3cret", "north");
  }

  @ParameterizedTest
  @EnumSource
  void aRefusedClientGetsTheMessageAsItWasWritten(Transport transport) {
    String message = "Say \"please\"\\\n\u001e<b>ü</b>";
    ulda.start(server -> server.connectionPolicy(handshake -> Admission.refuse(message)));

    assertThatThrownBy(ulda.client().transport(transport)::connect).hasMessage(message);
  }

  @Test
  void aClientWhoseAuthObjectHoldsOnlyStringsCanAskForFragments() {
    UldaClient author = ulda.connect();
    UldaClient watcher = ulda.client().auth("uldaTransfer", "1").connect();
    OwnedRecord note = author.create(OwnedRecord.random());
    watcher.read(note.id());

    author.update(note.advance(new byte[1_200_000]));

    assertThat(watcher.awaitChange().updated()).containsExactly(note.current());
  }

  @Test
  void aPolicyThatThrowsRefusesWithoutItsMessage() {
    ulda.start(
        server ->
            server.connectionPolicy(
                handshake -> {
                  throw new IOException("the directory's password is wrong");
                }));

    assertThatThrownBy(ulda::connect)
        .isInstanceOf(ConnectionRefusedException.class)
        .hasMessageNotContaining("password");
  }

  @ParameterizedTest
  @EnumSource
  void disconnectDropsEveryConnectionOfAPrincipalAndNoOther(Transport transport) {
    UldaServer server = ulda.start(s -> s.connectionPolicy(ConnectionPolicyTest::byName));
    ClientBuilder ann = ulda.client().transport(transport).auth("name", "ann");
    List<UldaClient> anns = List.of(ann.connect(), ann.connect());
    List<UldaClient> others = List.of(ulda.client().auth("name", "bob").connect(), ulda.connect());

    assertThat(server.disconnect(user -> user.getName().equals("ann"))).isEqualTo(2);

    anns.forEach(UldaClient::awaitDisconnect);
    others.forEach(UldaClient::hello);
    assertThat(ann.connect().call(Command.hello())).isEqualTo(Reply.OK);
  }

  @Test
  void disconnectAlsoDropsAClientThatIsBeingAdmitted() throws Exception {
    CountDownLatch asked = new CountDownLatch(2);
    CountDownLatch loggedOut = new CountDownLatch(1);
    UldaServer server =
        ulda.start(
            s ->
                s.connectionPolicy(
                    handshake -> {
                      asked.countDown();
                      loggedOut.await();
                      return byName(handshake);
                    }));
    var ann = Host.inBackground(ulda.client().auth("name", "ann")::connect);
    var bob = Host.inBackground(ulda.client().auth("name", "bob")::connect);
    assertThat(asked.await(30, SECONDS)).isTrue();

    server.disconnect(user -> user.getName().equals("ann"));
    server.disconnect(user -> user.getName().equals("eve"));
    loggedOut.countDown();

    assertThatThrownBy(ann::join).hasCauseInstanceOf(ConnectionRefusedException.class);
    assertThat(bob.join().call(Command.hello())).isEqualTo(Reply.OK);
  }
}
