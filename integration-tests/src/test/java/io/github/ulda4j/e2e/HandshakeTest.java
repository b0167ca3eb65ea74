package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.testkit.Transport;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The first request of a connection. */
class HandshakeTest {
  private static final String POLLING = RawClient.ENDPOINT + "polling";

  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "EIO=4",
        "EIO=4&transport=flash",
        "transport=polling",
        "EIO=3&transport=polling",
        "EIO=5&transport=polling",
        "EIO=4&transport=polling&j=0",
        "EIO=4&transport=polling&sid=unknown",
        "EIO=4&transport=polling&sid=",
        "EIO=4&transport=websocket",
        "EIO=4&transport=polling&t=%zz",
        "EIO=4&transport=polling&t=%",
        "EIO=4&transport=polling&t=%ff%fe"
      })
  void anUnsupportedOrMalformedQueryGets400(String query) throws Exception {
    assertThat(rig.http().get("/socket.io/?" + query).status()).isEqualTo(400);
    assertThat(rig.used(Limit.CONNECTIONS)).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"POST", "PUT", "DELETE"})
  void onlyAGetOpensASession(String method) throws Exception {
    assertThat(
            rig.http()
                .write(HttpSocket.head(method, POLLING, "Content-Length: 0"))
                .response()
                .status())
        .isEqualTo(400);
    assertThat(rig.used(Limit.CONNECTIONS)).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"&t=a|b", "&t={a}", "&t=\"a\"", "&t=a^b"})
  void aWebSocketRequestMayHaveAQueryThatJavaTakesForNoUri(String query) throws Exception {
    assertThat(rig.requestWebSocket(query).response.status()).isEqualTo(101);
  }

  @Test
  void aWebSocketRequestWithAMalformedQueryGets400AndTakesNoSlot() throws Exception {
    assertThat(rig.requestWebSocket("&t=%zz").response.status()).isEqualTo(400);
    assertThat(rig.used(Limit.CONNECTIONS)).isZero();
  }

  @Test
  void aWebSocketRequestWithoutItsKeyGets400() throws Exception {
    HttpSocket.Response response =
        rig.http()
            .get(
                RawClient.ENDPOINT + "websocket",
                "Connection: Upgrade",
                "Upgrade: websocket",
                "Sec-WebSocket-Version: 13");

    assertThat(response.status()).isEqualTo(400);
    assertThat(rig.used(Limit.CONNECTIONS)).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Sec-WebSocket-Extensions: ;",
        "Sec-WebSocket-Extensions: \"",
        "Sec-WebSocket-Extensions: a;=;\"b",
        "Sec-WebSocket-Extensions: @x, ,fragment;maxLength=x",
        "Sec-WebSocket-Protocol: \"",
        "Cookie: \"=;;$Version=x;a=\"",
        "Origin: \u00ff",
        "X-Forwarded-Host: \""
      })
  void anOddHeaderIsServedOrRefusedButNeverAServerError(String header) throws Exception {
    rig.with(builder -> builder.connectionPolicy(handshake -> Admission.accept()));
    String origin = "Origin: http://localhost";

    assertThat(rig.requestWebSocket("", header, origin).response.status()).isIn(101, 400, 403);
    assertThat(rig.http().get(POLLING + "&sid=unknown", header, origin).status()).isIn(400, 403);
  }

  @OnBothTransports
  void theOpenPacketStatesTheLimitsInPlainDigitsUnderAnyLocale(Transport transport)
      throws Exception {
    Locale usual = Locale.getDefault(Locale.Category.FORMAT);
    Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("ar-EG-u-nu-arab"));
    try {
      RawClient client = rig.raw(transport);

      assertThat(client.handshake.toMap())
          .containsEntry("pingInterval", 25_000)
          .containsEntry("pingTimeout", 95_000)
          .containsEntry("maxPayload", 64 * Rig.MIB);
      client.watch(rig.stored());
    } finally {
      Locale.setDefault(Locale.Category.FORMAT, usual);
    }
  }

  @Test
  void aPageOfAnotherOriginIsRefusedOnBothTransportsAndTheLogNamesTheSetting() throws Exception {
    String origin = "Origin: https://elsewhere.example";
    HttpSocket.Response polled = rig.http().get(POLLING, origin);

    assertThat(polled.status()).isEqualTo(403);
    assertThat(polled.headers()).doesNotContainKey("access-control-allow-origin");
    assertThat(rig.requestWebSocket("", origin).response.status()).isEqualTo(403);
    assertThat(rig.log.linesWith("allowedOrigins")).hasSize(1);
  }

  @Test
  void theServersOwnOriginAndListedOnesAreAdmitted() throws Exception {
    rig.with(builder -> builder.allowedOrigins("https://App.example/"));
    String listed = "Origin: https://app.example";

    assertThat(rig.requestWebSocket("", "Origin: http://localhost").response.status())
        .isEqualTo(101);
    assertThat(rig.requestWebSocket("", listed).response.status()).isEqualTo(101);
    assertThat(rig.http().write(HttpSocket.head("OPTIONS", POLLING, listed)).response().headers())
        .containsEntry("access-control-allow-origin", "https://app.example");
  }

  @OnBothTransports
  void aPendingHandshakeTakesAConnectionSlotUntilItCloses(Transport transport) throws Exception {
    RawClient connected = rig.with(Limit.CONNECTIONS, 2).raw(transport);
    RawClient pending = rig.open(transport);

    assertThat(rig.http().get(POLLING).status()).isEqualTo(503);
    assertThat(rig.requestWebSocket("").response.status()).isEqualTo(503);
    rig.awaitLog("Limit.CONNECTIONS");
    connected.hello();

    pending.close();
    rig.awaitUsed(Limit.CONNECTIONS, 1);
    rig.raw(transport).hello();
  }
}
