package io.github.ulda4j.e2e;

import static io.github.ulda4j.Limit.HEADER_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What {@code Limit.HEADER_BYTES} counts, and what goes when it is full. */
class HeaderBudgetTest {
  private static final String POLLING = RawClient.ENDPOINT + "polling";
  private static final String COOKIE = "Cookie: a=" + "x".repeat(12_000);
  private static final String TINY_LINES = "a:b\r\n".repeat(1000);

  @RegisterExtension final Rig rig = new Rig();

  @OnBothTransports
  void anOrdinaryClientIsNotChargedWhateverItSends(Transport transport) {
    UldaClient client = rig.client(transport);

    client.create(OwnedRecord.random(100));
    client.create(OwnedRecord.random(1_000_000));

    rig.awaitUsed(HEADER_BYTES, 0);
  }

  @Test
  void aSocketIsChargedForItsHeaviestRequestUntilItCloses() throws Exception {
    HttpSocket socket = rig.http();
    socket.get("/health", COOKIE);
    socket.get("/health");
    Rig.eventually(() -> assertThat(rig.used(HEADER_BYTES)).isBetween(12_000L, 24_000L));

    socket.close();

    rig.awaitUsed(HEADER_BYTES, 0);
  }

  @Test
  void aWebSocketIsChargedOnlyUntilThePolicyHasAnswered() throws Exception {
    rig.with(builder -> builder.connectionPolicy(handshake -> Admission.accept()));
    RawClient client = rig.requestWebSocket("", COOKIE);
    client.readHandshake();
    Rig.eventually(() -> assertThat(rig.used(HEADER_BYTES)).isBetween(6000L, 12_000L));

    client.connect();

    rig.awaitUsed(HEADER_BYTES, 0);
  }

  @Test
  void aSessionWhosePollOutgrowsItIsClosedAndGivesEverythingBack() throws Exception {
    rig.with(HEADER_BYTES, 100_000);
    String poll = HttpSocket.head("GET", openSession(), TINY_LINES.strip());

    rig.http().write(poll).awaitEnd();

    rig.awaitCloses(CloseReason.HEADERS_EVICTED);
    rig.awaitUsed(HEADER_BYTES, 0);
  }

  @Test
  void trailersAreChargedLikeHeaders() throws Exception {
    rig.http().write(chunkedPost(openSession())).write("1\r\n6\r\n0\r\n" + TINY_LINES);

    Rig.eventually(() -> assertThat(rig.used(HEADER_BYTES)).isGreaterThan(100_000));
    rig.server().close();
  }

  @Test
  void theFramingOfALongChunkedBodyIsNotTakenForHeaders() throws Exception {
    rig.with(HEADER_BYTES, 100_000);
    HttpSocket socket = rig.http().write(chunkedPost(openSession()));

    socket.write("6\r\n40{\"a\"\r\n2\r\n:\"\r\n");
    socket.write(("40\r\n" + "A".repeat(64) + "\r\n").repeat(900));
    socket.write("2\r\n\"}\r\n0\r\n\r\n");

    assertThat(socket.response().status()).isEqualTo(200);
    assertThat(socket.get("/health").status()).isEqualTo(200);
    rig.server().closeNow();
  }

  @Test
  void aSocketIsNotChargedForTheChunksOfItsEarlierRequests() throws Exception {
    String noop = chunkedPost(openSession()) + "1\r\n6\r\n0\r\n\r\n";
    HttpSocket socket = rig.http();

    for (int i = 0; i < 50; i++) {
      assertThat(socket.write(noop).response().status()).isEqualTo(200);
    }

    rig.awaitUsed(HEADER_BYTES, 0);
    rig.server().closeNow();
  }

  @Test
  void aRequestWithoutAPathIsRefused() throws Exception {
    HttpSocket socket = rig.http().write(HttpSocket.head("CONNECT", "localhost:80"));

    assertThat(socket.response().status()).isBetween(400, 499);
  }

  @Test
  void theHeaviestSocketIsClosedAndALighterOneGoesOn() throws Exception {
    rig.with(HEADER_BYTES, 100_000);
    HttpSocket lighter = rig.http();
    lighter.get("/health", COOKIE);

    rig.http().write("GET /health HTTP/1.1\r\n" + TINY_LINES).awaitEnd();

    rig.awaitLog("Limit.HEADER_BYTES");
    assertThat(lighter.get("/health").status()).isEqualTo(200);
  }

  @Test
  void theAddressThatHoldsMostLosesAHandshakeThoughASocketIsHeavier() throws Exception {
    rig.with(HEADER_BYTES, 70_000)
        .with(builder -> builder.trustedProxies("127.0.0.1"))
        .with(builder -> builder.connectionPolicy(handshake -> Admission.accept()));

    for (int i = 0; i < 8; i++) {
      rig.requestWebSocket("", COOKIE, "X-Forwarded-For: 192.0.2.1", "Empty:");
    }

    Rig.eventually(() -> assertThat(rig.closes()).contains(CloseReason.HEADERS_EVICTED));
  }

  private static String chunkedPost(String target) {
    return HttpSocket.head("POST", target, "Transfer-Encoding: chunked");
  }

  private String openSession() throws IOException {
    String open = rig.http().get(POLLING).body();
    return POLLING + "&sid=" + open.replaceAll(".*\"sid\":\"([^\"]+)\".*", "$1");
  }
}
