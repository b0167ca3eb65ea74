package io.github.ulda4j.e2e;

import static io.github.ulda4j.ErrorCode.INVALID_REQUEST;
import static io.github.ulda4j.ErrorCode.TOO_LARGE;
import static io.github.ulda4j.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import org.json.JSONException;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Input that breaks the framing rules costs its sender the connection, and nobody else anything.
 */
class FramingTest {
  private static final String HELLO = "420[\"ulda:hello\",{}]";
  private static final int ATTACHMENT = 1_100_000;

  @RegisterExtension final Rig rig = new Rig();

  private static Map<String, List<Object>> violations() {
    Map<String, List<Object>> frames = new TreeMap<>();
    BiConsumer<String, String> text = (name, frame) -> frames.put(name, List.of(frame));
    text.accept("an empty frame", "");
    text.accept("an empty message", "4");
    text.accept("an OPEN", "0{}");
    text.accept("a ping", "2");
    text.accept("an UPGRADE", "5");
    text.accept("an unknown Engine.IO type", "9");
    text.accept("an unknown Socket.IO type", "49[]");
    text.accept("a second CONNECT", "40");
    text.accept("an ACK", "430[]");
    text.accept("a binary ACK", "461-0[]");
    text.accept("a CONNECT_ERROR", "44{}");
    text.accept("a DISCONNECT with data", "41{}");
    text.accept("another namespace", "42/admin,0[\"ulda:hello\",{}]");
    text.accept("an ACK ID of 19 digits", "42" + "9".repeat(19) + "[\"ulda:hello\",{}]");
    text.accept("no JSON", "420");
    text.accept("no event name", "420[]");
    text.accept("an object for the event", "420{}");
    text.accept("unfinished JSON", "420[\"ulda:hello\",{}");
    text.accept("text after the JSON", HELLO + "[]");
    text.accept("single quotes", "420['ulda:hello',{}]");
    text.accept("a bare word", "420[\"ulda:hello\",{a:1}]");
    text.accept("a trailing comma", "420[\"ulda:hello\",{},]");
    text.accept("a comment", "420[\"ulda:hello\",/**/{}]");
    text.accept("NaN", "420[\"ulda:hello\",NaN]");
    text.accept("a leading zero", "420[\"ulda:hello\",01]");
    text.accept("a number of 60,000 digits", "420[\"ulda:hello\"," + "9".repeat(60_000) + "]");
    text.accept("a raw line feed", "420[\"ulda:\nhello\",{}]");
    text.accept("30,000 nested arrays", nested(30_000));
    text.accept("12,000 nested keys", "420[\"ulda:hello\"," + "{".repeat(12_000) + "]");
    text.accept("a stray UTF-8 byte", "420[\"\u00ff\",{}]");
    text.accept("overlong UTF-8", "420[\"\u00c0\u0080\",{}]");
    text.accept("a surrogate in UTF-8", "420[\"\u00ed\u00a0\u0080\",{}]");
    text.accept("no attachment count", "45-0[\"ulda:hello\",{}]");
    text.accept("a count of zero", Packets.announcing(0));
    text.accept("a negative count", Packets.announcing(-1));
    text.accept("a count of two billion", Packets.announcing(Integer.MAX_VALUE));
    text.accept("a placeholder past the count", "451-0[\"e\",{\"_placeholder\":true,\"num\":1}]");
    text.accept("a negative placeholder", "451-0[\"e\",{\"_placeholder\":true,\"num\":-1}]");
    frames.put("an attachment without a packet", List.of(new byte[1]));
    frames.put("a packet amid attachments", List.of(Packets.announcing(2), new byte[1], HELLO));
    return frames;
  }

  private static String nested(int depth) {
    return "420[\"ulda:hello\"," + "[".repeat(depth - 1) + "]".repeat(depth);
  }

  @OnBothTransports
  void eachViolationClosesOnlyItsSender(Transport transport) throws Exception {
    RawClient bystander = rig.raw(transport);
    int count = 0;
    for (Map.Entry<String, List<Object>> violation : violations().entrySet()) {
      RawClient offender = rig.raw(transport);
      offender.send(violation.getValue().toArray());

      assertThat(offender.rest()).as(violation.getKey()).isEmpty();
      int closed = ++count;
      eventually(() -> assertThat(rig.closes()).hasSize(closed));
      assertThat(rig.closes()).as(violation.getKey()).containsOnly(CloseReason.PROTOCOL_VIOLATION);
      bystander.hello();
    }
    assertThat(rig.log.text()).doesNotContain("\tat ");
  }

  @OnBothTransports
  void theFirstPacketMustBeAWellFormedConnect(Transport transport) throws Exception {
    List<String> packets =
        List.of(HELLO, "41", "40[]", "40\"a\"", "40{a:1}", "40{\"a\":1,\"a\":2}");
    for (String packet : packets) {
      RawClient client = rig.open(transport);
      client.send(packet);
      assertThat(client.rest()).as(packet).isEmpty();
    }
    rig.awaitCloses(
        Collections.nCopies(packets.size(), CloseReason.PROTOCOL_VIOLATION)
            .toArray(CloseReason[]::new));
  }

  @OnBothTransports
  void aCommandSentTogetherWithConnectWaitsForIt(Transport transport) throws Exception {
    RawClient client = rig.open(transport);
    client.send("40", HELLO);

    assertThat(client.next().header()).startsWith("40{");
    assertThat(client.ack(0)).isEqualTo(RawClient.OK);
  }

  @OnBothTransports
  void aHeaderMayHave65536Bytes(Transport transport) throws Exception {
    IntFunction<Object[]> padded =
        length -> new Object[] {HELLO + " ".repeat(1 + length - HELLO.length())};
    admitsExactly(transport, 65_536, padded, CloseReason.PROTOCOL_VIOLATION);
  }

  @OnBothTransports
  void jsonMayNest32Deep(Transport transport) throws Exception {
    admitsExactly(
        transport, 32, depth -> new Object[] {nested(depth)}, CloseReason.PROTOCOL_VIOLATION);
  }

  @OnBothTransports
  void aPacketMayHave128Attachments(Transport transport) throws Exception {
    admitsExactly(
        transport,
        128,
        count -> Packets.command(0, "none", Collections.nCopies(count, new byte[1])),
        CloseReason.PROTOCOL_VIOLATION);
  }

  @OnBothTransports
  void anAttachmentMayHave1100000Bytes(Transport transport) throws Exception {
    assertThat(
            admitsExactly(
                transport, ATTACHMENT, FramingTest::creating, CloseReason.FRAME_TOO_LARGE))
        .startsWith("{\"ok\":true");
  }

  @OnBothTransports
  void theFrameLimitCanBeLowered(Transport transport) throws Exception {
    rig.with(Limit.FRAME_BYTES, 5000);
    admitsExactly(transport, 5000, FramingTest::creating, CloseReason.FRAME_TOO_LARGE);
    rig.awaitLog("Limit.FRAME_BYTES");
  }

  @ParameterizedTest
  @EnumSource(names = {"FRAME_BYTES", "WITNESS_BYTES"})
  void theFixedLimitsCannotBeRaised(Limit limit) {
    assertThatThrownBy(() -> UldaServer.builder().limit(limit, limit.defaultValue() + 1))
        .hasMessageContaining(limit.name());
  }

  @OnBothTransports
  void thePacketsAttachmentsMayTotal8Mebibytes(Transport transport) throws Exception {
    IntFunction<Object[]> create =
        total -> {
          List<Entry> entries =
              new ArrayList<>(
                  Collections.nCopies(7, Entry.creation(new byte[1], new byte[Rig.MIB - 1])));
          entries.add(Entry.creation(new byte[1], new byte[total - 7 * Rig.MIB - 1]));
          return Packets.command(0, "create", entries);
        };
    assertThat(admitsExactly(transport, 8 * Rig.MIB, create, CloseReason.PROTOCOL_VIOLATION))
        .startsWith("{\"ok\":true");
  }

  @Test
  void eachUseOfAnAttachmentCountsTowardTheTotal() throws Exception {
    RawClient client = rig.webSocket();
    String entry =
        "{\"witness\":{\"_placeholder\":true,\"num\":0},\"payload\":{\"_placeholder\":true,\"num\":1}}";
    String header =
        "452-0[\"ulda:create\",[" + String.join(",", Collections.nCopies(8, entry)) + "]]";

    client.send(header, new byte[1], new byte[Rig.MIB - 1]);
    assertThat(client.ack(0)).startsWith("{\"ok\":true");
    client.send(header, new byte[1], new byte[Rig.MIB]);
    assertThat(client.ack(0)).isEqualTo(Packets.refusal(TOO_LARGE));
  }

  @OnBothTransports
  void aPlaceholdersKeysMayComeInEitherOrder(Transport transport) throws Exception {
    RawClient client = rig.raw(transport);
    client.send(
        "452-0[\"ulda:create\",[{\"witness\":{\"num\":1,\"_placeholder\":true},"
            + "\"payload\":{\"_placeholder\":true,\"num\":0}}]]",
        new byte[] {7},
        new byte[] {9});
    long id = new JSONObject(client.ack(0)).getJSONArray("data").getLong(0);

    assertThat(rig.client().read(id))
        .containsExactly(new Entry(id, new byte[] {9}, new byte[] {7}));
  }

  @OnBothTransports
  void aRepeatedKeyIsRefusedAndTheConnectionStays(Transport transport) throws Exception {
    RawClient client = rig.raw(transport);
    client.send(
        "420[\"ulda:transfer\",{\"kind\":\"begin\",\"action\":\"update\",\"count\":1,\"count\":1}]");

    assertThat(client.ack(0)).isEqualTo(Packets.refusal(INVALID_REQUEST));
    client.hello();
  }

  @OnBothTransports
  void aStepWithARepeatedKeyEndsItsUpload(Transport transport) throws Exception {
    RawClient client = rig.raw(transport);
    String begun = client.call("transfer", Map.of("kind", "begin", "action", "create", "count", 1));
    String token = new JSONObject(begun).getString("token");

    client.send(
        "421[\"ulda:transfer\",{\"kind\":\"append\",\"token\":\"%s\",\"items\":[],\"items\":[]}]"
            .formatted(token));

    assertThat(client.ack(1)).contains("invalid_request");
    assertThat(client.call("transfer", Map.of("kind", "cancel", "token", token)))
        .contains("invalid_request");
  }

  @OnBothTransports
  void anEventNamedDisconnectIsOnlyAnUnknownCommand(Transport transport) throws Exception {
    OwnedRecord record = rig.stored();
    RawClient client = rig.raw(transport);
    client.watch(record);

    client.send("42[\"disconnect\"]", "421[\"disconnect\",{}]");

    assertThat(client.ack(1)).isEqualTo(Packets.refusal(INVALID_REQUEST));
    assertThat(rig.used(Limit.SUBSCRIPTIONS)).isOne();
  }

  @OnBothTransports
  void aDisconnectPacketEndsTheWholeConnection(Transport transport) throws Exception {
    RawClient client = rig.raw(transport);
    client.send(HELLO, "41");

    assertThat(client.rest()).containsExactly("430[" + RawClient.OK + "]");
    rig.awaitCloses(CloseReason.CLIENT_CLOSED);
  }

  /** CVE-2023-5072, in the version that the libraries ask for. */
  @Test
  void theLibrariesJsonParserTakesNoObjectForAKey() {
    assertThatThrownBy(() -> new JSONObject("{{\"a\":1}:1}")).isInstanceOf(JSONException.class);
  }

  private static Object[] creating(int payloadLength) {
    return Packets.command(
        0, "create", List.of(Entry.creation(new byte[1], new byte[payloadLength])));
  }

  /** Checks that the value is answered and one more closes the connection. Returns the answer. */
  private String admitsExactly(
      Transport transport, int value, IntFunction<Object[]> frames, CloseReason reason)
      throws IOException {
    RawClient client = rig.raw(transport);
    client.send(frames.apply(value));
    String answer = client.ack(0);

    client.send(frames.apply(value + 1));
    assertThat(client.rest()).isEmpty();
    rig.awaitCloses(reason);
    return answer;
  }
}
