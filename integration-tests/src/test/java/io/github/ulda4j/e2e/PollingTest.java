package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.OwnedRecord;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only HTTP polling can get wrong. */
class PollingTest {
  private static final String HELLO = "420[\"ulda:hello\",{}]";
  private static final String CHUNKED = "Transfer-Encoding: chunked";

  @RegisterExtension final Rig rig = new Rig();

  private static String chunk(String bytes) {
    return Integer.toHexString(bytes.length()) + "\r\n" + bytes + "\r\n";
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBodyMayArriveInDelayedPiecesWhileOthersAreServed(boolean chunked) throws Exception {
    OwnedRecord record = rig.stored();
    RawPolling client = rig.polling();
    RawClient other = rig.webSocket();
    String body = RawPolling.encode(Packets.command(0, "update", List.of(record.advance())));

    client.post(chunked ? CHUNKED : "Content-Length: " + body.length(), "");
    for (int at = 0; at < body.length(); at += 7) {
      String piece = body.substring(at, Math.min(at + 7, body.length()));
      other.hello();
      client.posts.write(chunked ? chunk(piece) : piece);
    }
    client.posts.write(chunked ? chunk("") : "");

    assertThat(client.postStatus()).isEqualTo(200);
    assertThat(client.ack(0)).isEqualTo(RawClient.OK);
    assertThat(rig.client().read(record.id())).containsExactly(record.current());
  }

  @Test
  void aHalfSentPostBlocksNoWriterAndNoNotification() throws Exception {
    OwnedRecord record = rig.stored();
    RawPolling watcher = rig.polling();
    watcher.watch(record);
    watcher.sendUnfinished("42", 1000);
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isPositive());

    rig.client().update(record.advance());

    assertThat(watcher.next().attachments()).contains(record.current().payload());
  }

  @Test
  void base64MayHaveLineFeeds() throws Exception {
    OwnedRecord record = rig.stored();
    RawPolling client = rig.polling();
    client.send(
        Stream.of(Packets.command(0, "update", List.of(record.advance())))
            .map(
                frame ->
                    frame instanceof byte[] bytes
                        ? "b" + Base64.getMimeEncoder().encodeToString(bytes) + "\n"
                        : frame)
            .toArray());

    assertThat(client.ack(0)).isEqualTo(RawClient.OK);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "b!!!!",
        "bA",
        "bAA=A",
        "bAA==AAAA",
        "b====",
        "bAA AA",
        "b-_-_",
        "b\u00ff\u00ff\u00ff\u00ff",
        RawPolling.SEPARATOR
      })
  void malformedBase64OrAnEmptyFrameClosesTheConnection(String frame) throws Exception {
    RawPolling client = rig.polling();
    client.send(Packets.announcing(2), frame);

    assertThat(client.postStatus()).isEqualTo(400);
    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
  }

  @Test
  void malformedChunksCloseTheConnection() throws Exception {
    rig.polling().post(CHUNKED, chunk("42") + "zz\r\n");

    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
  }

  @Test
  void aBodyThatBreaksOffRunsNoCommand() throws Exception {
    RawPolling client = rig.polling();
    String body =
        RawPolling.encode(
            Packets.command(0, "create", List.of(Entry.creation(new byte[1], new byte[300]))));
    client.sendUnfinished(body.substring(0, body.length() - 4), body.length());
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isPositive());

    client.posts.close();

    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
    assertThat(rig.storage.calls(Call.CREATE)).isZero();
  }

  /** The limit has 1% of slack, for clients that estimate the length of Base64. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBodyMayFillItsLimit(boolean chunked) throws Exception {
    RawPolling client = rig.with(Limit.POLLING_BODY_BYTES, 1000).polling();
    assertThat(client.handshake.getInt("maxPayload")).isEqualTo(1000);

    List<Integer> statuses = new ArrayList<>();
    for (int length : List.of(1000, 1010, 1011)) {
      String body = HELLO + " ".repeat(length - HELLO.length());
      client.post(
          chunked ? CHUNKED : "Content-Length: " + length,
          chunked ? chunk(body) + chunk("") : body);
      statuses.add(client.postStatus());
    }

    assertThat(statuses).containsExactly(200, 200, 413);
    rig.awaitCloses(CloseReason.BODY_TOO_LARGE);
    rig.awaitLog("Limit.POLLING_BODY_BYTES");
  }

  @Test
  void aClaimedLengthOverTheLimitIsRefusedBeforeTheBodyComes() throws Exception {
    RawPolling client = rig.polling();
    client.sendUnfinished("4", Integer.MAX_VALUE);

    assertThat(client.postStatus()).isEqualTo(413);
    rig.awaitCloses(CloseReason.BODY_TOO_LARGE);
  }

  @Test
  void overlappingPostsCloseTheConnection() throws Exception {
    RawPolling client = rig.polling();
    client.sendUnfinished("42", 1000);
    eventually(() -> assertThat(rig.used(Limit.ASSEMBLY_BYTES)).isPositive());

    HttpSocket second =
        rig.http().write(HttpSocket.head("POST", client.target(), "Content-Length: 1") + "3");

    assertThat(second.response().status()).isEqualTo(400);
    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
    client.posts.awaitEnd();
  }

  @Test
  void overlappingPollsCloseTheConnectionAndBothAreAnswered() throws Exception {
    RawPolling client = rig.polling();
    client.poll();

    int second = rig.http().get(client.target()).status();

    assertThat(List.of(client.polls.response().status(), second))
        .containsExactlyInAnyOrder(200, 400);
    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);
  }

  @Test
  void aPollWhoseResponseIsNeverReadIsDroppedWithItsSocket() throws Exception {
    RawPolling client = rig.with(Timeout.OUTPUT_STALL, 300).polling();
    client.send(
        Packets.command(0, "read", Stream.generate(() -> rig.stored(1_000_000)).limit(8).toList()));
    // The kernel would take one response whole, so the client asks for several.
    client.polls.write(HttpSocket.head("GET", client.target()).repeat(8));

    rig.awaitCloses(CloseReason.OUTPUT_STALLED);
    assertThat(rig.used(Limit.OUTBOUND_BYTES)).isZero();
    client.polls.awaitEnd();
  }

  @Test
  void aLargeNotificationIsSpreadOverManyResponses() throws Exception {
    OwnedRecord record = rig.stored();
    RawPolling watcher = rig.polling();
    watcher.watch(record);
    rig.client().update(record.advance(new byte[4 * Rig.MIB]));

    List<String> bodies = new ArrayList<>();
    do {
      bodies.add(watcher.polls.get(watcher.target()).body());
    } while (!bodies.get(bodies.size() - 1).contains("{\"kind\":\"end\"}]"));

    assertThat(bodies.stream().map(String::length))
        .hasSizeGreaterThan(3)
        .allMatch(length -> length < 3 * Rig.MIB);
  }

  @Test
  void manyLargeCommandsMayShareOneBody() throws Exception {
    OwnedRecord record = rig.stored();
    RawPolling client = rig.with(Limit.INGRESS_BYTES, 8 * Rig.MIB).polling();

    client.send(Packets.commands(20, "update", i -> List.of(record.advance(new byte[1_100_000]))));

    for (int i = 0; i < 20; i++) {
      assertThat(client.ack(i)).isEqualTo(RawClient.OK);
    }
  }

  @Test
  void aClosedSessionIsUnknownAtOnce() throws Exception {
    RawPolling client = rig.polling();
    client.send("9");
    rig.awaitCloses(CloseReason.PROTOCOL_VIOLATION);

    eventually(
        () -> assertThat(rig.http().get(client.target()).body()).contains("Session ID unknown"));
  }

  /** The end of a POST races with the thread that admits its CONNECT or finishes its commands. */
  @Test
  void aPostMayEndJustAsItIsResumed() throws Exception {
    OwnedRecord record = rig.stored();
    RawPolling client = rig.with(Limit.CONNECTION_COMMANDS, 1).polling();
    for (int i = 0; i < 300; i++) {
      client.watch(record);
    }
    assertThat(rig.closes()).isEmpty();
  }
}
