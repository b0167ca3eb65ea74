package io.github.ulda4j.jetty.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static net.jqwik.api.Arbitraries.bytes;
import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Arbitraries.longs;
import static net.jqwik.api.Arbitraries.of;
import static net.jqwik.api.Arbitraries.oneOf;
import static net.jqwik.api.Arbitraries.strings;
import static net.jqwik.api.Combinators.combine;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.jetty.internal.codec.RealParser.Decoded;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Resource;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** A real client decodes every reply and notification to what the protocol defines. */
@PropertyDefaults(tries = 300, edgeCases = EdgeCasesMode.NONE)
class EncodingTest {
  record Sample(Message.Content content, Decoded expected) {}

  record Answer(Reply reply, Map<String, ?> body) {}

  @Property(seed = "7")
  void webSocketFramesDecodeToTheMessage(@ForAll("samples") Sample sample) {
    EngineFrame[] frames = PacketEncoder.encode(sample.content());
    assertThat(RealParser.decode(RealParser.decodeFrames(frames)))
        .containsExactly(sample.expected());
  }

  @Property(seed = "8")
  void aPollingBodyDecodesToItsMessagesThroughABufferOfAnySize(
      @ForAll("samples") Sample first,
      @ForAll("samples") Sample second,
      @ForAll @IntRange(min = 6, max = 300) int bufferLength) {
    String body = body(bufferLength, first.content(), second.content());
    assertThat(RealParser.decode(RealParser.decodeBody(body)))
        .containsExactly(first.expected(), second.expected());
  }

  @Example
  void aPollingBodyIsByteForByteThatOfNodesParsers() {
    Resource resource = new Resource(9, new byte[] {-5, -1, 0, -2}, new byte[0]);
    String record =
        "{\"id\":\"9\",\"witness\":{\"_placeholder\":true,\"num\":0},"
            + "\"payload\":{\"_placeholder\":true,\"num\":1}}";
    assertThat(
            body(
                    64,
                    new Message.Ack(0, new Reply.Refused(ErrorCode.NOT_FOUND)),
                    new Message.Ack(12, new Reply.Resources(List.of(resource))),
                    new Message.Changed(
                        List.of(new Change.Deleted(3, 1), new Change.Updated(resource))))
                .split("\u001e"))
        .containsExactly(
            "430[{\"ok\":false,\"error\":\"not_found\"}]",
            "462-12[{\"ok\":true,\"data\":[" + record + "]}]",
            "b+/8A/g==",
            "b",
            "452-[\"ulda:changed\",{\"updated\":[" + record + "],\"deleted\":[\"3\"]}]",
            "b+/8A/g==",
            "b");
  }

  @Provide
  Arbitrary<Sample> samples() {
    Arbitrary<Long> id = longs().greaterOrEqual(1);
    Arbitrary<byte[]> bytes = bytes().array(byte[].class).ofMaxSize(100);
    Arbitrary<Resource> resource = combine(id, bytes, bytes).as(Resource::new);
    Arbitrary<Integer> natural = integers().greaterOrEqual(0);
    Arbitrary<Answer> answer =
        oneOf(
            just(new Answer(new Reply.Ok(), Map.of("ok", true))),
            of(ErrorCode.class).map(EncodingTest::refusal),
            strings()
                .withChars("0123456789abcdef")
                .ofLength(32)
                .map(token -> success(new Reply.Begun(token), "token", token)),
            id.list().ofMinSize(1).ofMaxSize(64).map(EncodingTest::created),
            resource.list().ofMinSize(1).ofMaxSize(12).map(EncodingTest::read),
            combine(resource, natural, natural).as(EncodingTest::fragment));
    Arbitrary<Change> change =
        oneOf(resource.map(Change.Updated::new), id.map(n -> new Change.Deleted(n, 1)));
    return oneOf(
        combine(natural, answer)
            .as(
                (n, a) ->
                    new Sample(
                        new Message.Ack(n, a.reply()), new Decoded(true, n, List.of(a.body())))),
        change.list().ofMinSize(1).ofMaxSize(12).map(EncodingTest::changed));
  }

  static Map<String, Object> fields(Resource resource) {
    return new HashMap<>(
        Map.of(
            "id", Long.toString(resource.id()),
            "witness", ByteBuffer.wrap(resource.witness()),
            "payload", ByteBuffer.wrap(resource.payload())));
  }

  private static Answer refusal(ErrorCode code) {
    String error = code.name().toLowerCase(Locale.ROOT);
    return new Answer(new Reply.Refused(code), Map.of("ok", false, "error", error));
  }

  private static Answer created(List<Long> ids) {
    Reply reply = new Reply.Created(ids.stream().mapToLong(id -> id).toArray());
    return success(reply, "data", ids.stream().map(String::valueOf).toList());
  }

  private static Answer read(List<Resource> found) {
    List<?> data = found.stream().map(EncodingTest::fields).toList();
    return success(new Reply.Resources(found), "data", data);
  }

  private static Answer fragment(Resource piece, int total, int offset) {
    Map<String, Object> data = fields(piece);
    data.putAll(Map.of("total", total, "offset", offset));
    return success(new Reply.Fragment(piece, total, offset), "data", data);
  }

  private static Answer success(Reply reply, String key, Object value) {
    return new Answer(reply, Map.of("ok", true, key, value));
  }

  private static Sample changed(List<Change> changes) {
    List<Object> updated = new ArrayList<>();
    List<Object> deleted = new ArrayList<>();
    for (Change change : changes) {
      if (change instanceof Change.Updated update) {
        updated.add(fields(update.resource()));
      } else {
        deleted.add(Long.toString(change.id()));
      }
    }
    List<?> event = List.of("ulda:changed", Map.of("updated", updated, "deleted", deleted));
    return new Sample(new Message.Changed(changes), new Decoded(false, -1, event));
  }

  private static String body(int bufferLength, Message.Content... messages) {
    List<EngineFrame> frames = new ArrayList<>();
    for (Message.Content message : messages) {
      frames.addAll(List.of(PacketEncoder.encode(message)));
    }
    PollingEncoder encoder = new PollingEncoder(frames);
    ByteBuffer body = ByteBuffer.allocate((int) encoder.length());
    while (!encoder.isDone()) {
      ByteBuffer buffer = ByteBuffer.allocate(bufferLength);
      encoder.fill(buffer);
      assertThat(buffer.position()).isPositive();
      body.put(buffer.flip());
    }
    assertThat(body.remaining()).as("bytes short of the stated length").isZero();
    return new String(body.array(), UTF_8);
  }
}
