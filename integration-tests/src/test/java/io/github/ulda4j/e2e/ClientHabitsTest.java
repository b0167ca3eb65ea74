package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static io.github.ulda4j.e2e.Rig.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What real Socket.IO libraries send and expect. */
class ClientHabitsTest {
  private static final String POLLING = RawClient.ENDPOINT + "polling";
  private static final String CHAT_REFUSED = "44/chat,{\"message\":\"Invalid namespace\"}";

  @RegisterExtension final Rig rig = new Rig();

  @OnBothTransports
  void anotherNamespaceIsRefusedAloneBeforeAndAfterTheRoot(Transport transport) throws Exception {
    RawClient client = rig.open(transport);
    client.send("40/chat,");
    assertThat(client.next().header()).isEqualTo(CHAT_REFUSED);

    client.connect();
    client.send("40/chat,");

    assertThat(client.next().header()).isEqualTo(CHAT_REFUSED);
    client.hello();
    rig.awaitLog("namespace");
  }

  @Test
  void aRefusalNeverComesBetweenAttachments() throws Exception {
    RawPolling client = rig.polling();
    client.send(Packets.command(0, "read", List.of(rig.stored(1_000_000), rig.stored(1_000_000))));
    assertThat(client.receive()).asString().startsWith("464-0");

    client.send("40/chat,");
    client.postStatus();

    List<Object> rest = new ArrayList<>();
    for (Object frame = client.receive(); !frame.equals(CHAT_REFUSED); frame = client.receive()) {
      rest.add(frame);
    }
    assertThat(rest).filteredOn(byte[].class::isInstance).hasSize(4);
  }

  @Test
  void refusalsThatAreNeverTakenCannotPileUp() throws Exception {
    rig.polling().send(Collections.nCopies(1000, "40/chat,").toArray());

    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
  }

  /** The goodbye may overtake the poll, which is then refused, so the test tries again. */
  @Test
  void theOpenPollOfAClientThatLeavesGetsANoop() throws Exception {
    eventually(
        () -> {
          RawPolling client = rig.polling();
          client.poll();
          client.send("1");

          assertThat(client.receive()).isEqualTo("6");
        });
  }

  @Test
  void onlyPythonsResponsesAreLimitedToSixteenPackets() throws Exception {
    Object[] read = Packets.command(0, "read", rig.storedMany(64));
    RawPolling python = rig.pollingLikePython();
    RawPolling other = rig.polling();
    for (RawPolling client : List.of(python, other)) {
      client.send(read);
      client.receive();
    }

    assertThat(python.takeReceived()).hasSizeBetween(1, 15);
    assertThat(other.takeReceived()).hasSize(128);
  }

  @ParameterizedTest
  @CsvSource({"41, 1000", "1, 1000", "9, 1002", "4200000000000000000000, 1009"})
  void aWebSocketEndsWithACloseFrameThatNeedsNoAnswer(String last, int status) throws Exception {
    RawWebSocket client = rig.with(Limit.FRAME_BYTES, 20).webSocket();

    client.send(last);

    assertThat(client.awaitCloseStatus()).isEqualTo(status);
  }

  @ParameterizedTest
  @ValueSource(strings = {"okhttp/3.12.12", "an app of its own"})
  void theJavaClientNoticesTheEndOfItsWebSocket(String agent) {
    UldaClient client =
        rig.clientBuilder().transport(Transport.WEBSOCKET).header("User-Agent", agent).connect();

    rig.server().close();

    assertThat(client.awaitDisconnect()).startsWith("transport");
  }

  @Test
  void largeCookiesAreTakenAndTooLargeOnesAreLogged() throws Exception {
    String large = "Cookie: a=" + "x".repeat(15_000);
    assertThat(rig.requestWebSocket("", large).response.status()).isEqualTo(101);
    assertThat(rig.http().get(POLLING + "&sid=unknown", large).status()).isEqualTo(400);

    assertThat(rig.http().get(POLLING, "Cookie: a=" + "x".repeat(17_000)).status()).isEqualTo(431);
    rig.awaitLog("cookies");
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "{\"a\":1,\"b\":\"c d\"}", "a,b", "a\\b", "YQ==", ""})
  void aCookieReachesThePolicyWhateverItHolds(String value) throws Exception {
    CompletableFuture<List<Optional<String>>> seen = new CompletableFuture<>();
    rig.with(
        builder ->
            builder.connectionPolicy(
                handshake -> {
                  seen.complete(Stream.of("odd", "login", "more").map(handshake::cookie).toList());
                  return Admission.accept();
                }));
    RawClient client =
        rig.requestWebSocket("", "Cookie: flag; odd=" + value + ";login=\"ann\"", "Cookie: more=1");
    client.readHandshake();
    client.connect();

    assertThat(outcome(seen))
        .containsExactly(Optional.of(value), Optional.of("ann"), Optional.of("1"));
  }

  @Test
  void anOldClientAndAPollOnTheWrongServerAreLogged() throws Exception {
    rig.http().get("/socket.io/?EIO=3&transport=polling");
    rig.http().get(POLLING + "&sid=elsewhere");

    rig.awaitLog("Socket.IO 3 or later");
    rig.awaitLog("sticky sessions");
    assertThat(rig.log.text()).doesNotContain("elsewhere");
  }
}
