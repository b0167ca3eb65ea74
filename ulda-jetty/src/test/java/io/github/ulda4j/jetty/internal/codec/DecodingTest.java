package io.github.ulda4j.jetty.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static net.jqwik.api.Arbitraries.bytes;
import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Arbitraries.maps;
import static net.jqwik.api.Arbitraries.of;
import static net.jqwik.api.Arbitraries.oneOf;
import static net.jqwik.api.Combinators.combine;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.jetty.internal.codec.Receiver.Event;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** Whatever a real client encodes passes the gate unchanged, however the network cuts it. */
@PropertyDefaults(tries = 150, edgeCases = EdgeCasesMode.NONE)
class DecodingTest {
  /** What Node's socket.io-parser and engine.io-parser make of the packets in the test below. */
  private static final String FROM_NODE =
      String.join(
          "\u001e",
          "40{\"uldaTransfer\":1}",
          "452-7[\"ulda:update\",[{\"id\":\"9\",\"witness\":{\"_placeholder\":true,\"num\":0},"
              + "\"payload\":{\"_placeholder\":true,\"num\":1}}]]",
          "b+/8A/g==",
          "b",
          "3",
          "429007199254740991[\"\u00e9\ud83d\ude00\",\"\\ud800\\u001e\u2028\",1e+21,null]",
          "41");

  @Property(seed = "3")
  void webSocketFramesGiveTheEventsThatWereSent(
      @ForAll("events") List<Event> events, @ForAll("cuts") List<Integer> cuts) throws Violation {
    Receiver receiver = cutting(cuts);
    for (Object message : encode(events)) {
      boolean text = message instanceof String;
      receiver.frame(text ? ("4" + message).getBytes(UTF_8) : (byte[]) message, text);
    }
    assertThat(receiver.passed).isEqualTo(events);
    assertThat(receiver.heldBytes()).isZero();
  }

  @Property(seed = "4")
  void pollingBodiesGiveTheEventsThatWereSentWhereverOneBodyEnds(
      @ForAll("events") List<Event> events,
      @ForAll("cuts") List<Integer> cuts,
      @ForAll @IntRange(min = 1, max = 8) int framesPerBody)
      throws Violation {
    Receiver receiver = cutting(cuts);
    List<Object> messages = encode(events);
    for (int at = 0; at < messages.size(); at += framesPerBody) {
      int end = Math.min(messages.size(), at + framesPerBody);
      receiver.pollingBody(RealParser.encodeBody(messages.subList(at, end)));
    }
    assertThat(receiver.passed).isEqualTo(events);
    assertThat(receiver.heldBytes()).isZero();
  }

  @Property(seed = "5", tries = 50)
  void theJavaScriptClientIsUnderstood(@ForAll("cuts") List<Integer> cuts) throws Violation {
    Receiver receiver = cutting(cuts);
    receiver.pollingBody(FROM_NODE.getBytes(UTF_8));

    ByteBuffer witness = ByteBuffer.wrap(new byte[] {-5, -1, 0, -2});
    Map<?, ?> entry = Map.of("id", "9", "witness", witness, "payload", ByteBuffer.allocate(0));
    List<?> odd = Arrays.asList("\u00e9\ud83d\ude00", "\ud800\u001e\u2028", 1e21, null);
    assertThat(receiver.passed)
        .containsExactly(
            new Packet.Connect("/", Map.of("uldaTransfer", 1), 0),
            new Event(7, List.of("ulda:update", List.of(entry))),
            '3',
            new Event(9_007_199_254_740_991L, odd),
            new Packet.Disconnect());
  }

  @Property(seed = "6", tries = 500)
  void aBodyWithOneWrongByteMeansTheSameInPiecesAsWhole(
      @ForAll("fuzzSeeds") byte[] seed,
      @ForAll @IntRange(max = 255) int place,
      @ForAll byte wrong) {
    byte[] input = seed.clone();
    input[place % input.length] = wrong;
    WireFuzzer.fuzzerTestOneInput(input);
  }

  @Provide
  Arbitrary<byte[]> fuzzSeeds() {
    return of(WireFuzzer.SEEDS);
  }

  @Provide
  Arbitrary<List<Event>> events() {
    return combine(integers().greaterOrEqual(-1), text(), value(3).list().ofMaxSize(2))
        .as(
            (id, name, rest) ->
                new Event(id, Stream.concat(Stream.of(name), rest.stream()).toList()))
        .list()
        .ofMinSize(1)
        .ofMaxSize(4);
  }

  @Provide
  Arbitrary<List<Integer>> cuts() {
    return oneOf(integers().between(1, 5), integers().between(1, 2000))
        .list()
        .ofMinSize(1)
        .ofMaxSize(6);
  }

  private static Arbitrary<Object> value(int depth) {
    Arbitrary<Object> leaf =
        oneOf(
            text(),
            integers(),
            of(true, false, 0.5, -1.25e-7, Long.MIN_VALUE),
            just(null),
            bytes().array(byte[].class).ofMaxSize(700).map(ByteBuffer::wrap));
    if (depth == 0) {
      return leaf;
    }
    Arbitrary<Object> inner = value(depth - 1);
    return oneOf(leaf, inner.list().ofMaxSize(3), maps(text(), inner).ofMaxSize(3));
  }

  private static Arbitrary<String> text() {
    return of("a", "7", "b", "-", ",", "/", "\"", "\\", "\n", "\u001e", "\u00e9", "\ud83d\ude00")
        .list()
        .ofMaxSize(6)
        .map(letters -> String.join("", letters));
  }

  private static List<Object> encode(List<Event> events) {
    List<Object> messages = new ArrayList<>();
    events.forEach(event -> messages.addAll(RealParser.encode(event)));
    return messages;
  }

  private static Receiver cutting(List<Integer> cuts) {
    return new Receiver(Stream.generate(() -> cuts).flatMap(List::stream).iterator()::next);
  }
}
