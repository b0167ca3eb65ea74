package io.github.ulda4j.jetty.internal.codec;

import static net.jqwik.api.Arbitraries.frequency;
import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.of;
import static net.jqwik.api.Arbitraries.oneOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.stages.publish.Fragments;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Resource;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;

/** A notification is given as the payload length of each change. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE)
class FragmentingTest {
  private static final int MIB = 1 << 20;
  private static final int WITNESS = 167;
  private static final int DELETION = -1;
  private static final Map<Integer, byte[]> NOISE = new HashMap<>();

  @Property(seed = "9", tries = 500)
  void ordinaryFramingIsUsedExactlyWhenItFits(@ForAll("lengths") List<Integer> lengths) {
    boolean fits =
        lengths.size() <= 64
            && lengths.stream().allMatch(length -> length <= 1_100_000)
            && lengths.stream().mapToLong(n -> n == DELETION ? 0 : n + WITNESS).sum() <= 8 * MIB;
    assertThat(Fragments.frame(changes(lengths)) instanceof Message.Changed).isEqualTo(fits);
  }

  @Property(seed = "10", tries = 500)
  void everyPacketIsWithinTheLimitsOfTheWire(@ForAll("lengths") List<Integer> lengths) {
    long attachments = 0;
    long binaryBytes = 0;
    for (EngineFrame frame : PacketEncoder.encode(Fragments.frame(changes(lengths)))) {
      attachments = frame.text() ? 0 : attachments + 1;
      binaryBytes = frame.text() ? 0 : binaryBytes + frame.length();
      assertThat(frame.length()).isLessThanOrEqualTo(frame.text() ? 65_536 : 1_100_000);
      assertThat(attachments).isLessThanOrEqualTo(128);
      assertThat(binaryBytes).isLessThanOrEqualTo(8 * MIB);
    }
  }

  @Property(seed = "11", tries = 80)
  void aClientPutsThePartsTogetherToTheSameChangesInOrder(
      @ForAll("lengths") List<Integer> lengths) {
    List<Change> changes = changes(lengths);
    EngineFrame[] encoded = PacketEncoder.encode(new Message.ChangedInParts(changes));
    List<Map<?, ?>> frames = new ArrayList<>();
    for (RealParser.Decoded packet : RealParser.decode(RealParser.decodeFrames(encoded))) {
      assertThat(packet.data().get(0)).isEqualTo("ulda:changed.part");
      frames.add((Map<?, ?>) packet.data().get(1));
    }
    assertThat(frames.remove(0)).isEqualTo(Map.of("kind", "begin", "count", changes.size()));
    assertThat(frames.remove(frames.size() - 1)).isEqualTo(Map.of("kind", "end"));

    List<Object> items = new ArrayList<>();
    for (Iterator<Map<?, ?>> rest = frames.iterator(); rest.hasNext(); ) {
      Map<?, ?> frame = rest.next();
      if (frame.get("kind").equals("append")) {
        assertThat((List<?>) frame.get("items")).hasSizeBetween(1, 64);
        items.addAll((List<?>) frame.get("items"));
      } else {
        items.add(join(frame, rest));
      }
    }
    assertThat(items).isEqualTo(changes.stream().map(FragmentingTest::item).toList());
  }

  @Provide
  Arbitrary<List<Integer>> lengths() {
    Arbitrary<Integer> large =
        of(DELETION, 0, MIB - WITNESS, MIB, MIB + 1, 1_100_000, 1_100_001, 2 * MIB, 2 * MIB + 1);
    Arbitrary<Integer> anEighth =
        frequency(Tuple.of(8, MIB - WITNESS), Tuple.of(1, MIB - WITNESS + 1));
    Arbitrary<Integer> small = integers().between(DELETION, 2);
    return oneOf(
        large.list().ofMinSize(1).ofMaxSize(10),
        anEighth.list().ofMinSize(8).ofMaxSize(9),
        of(1, 63, 64, 65, 128, 129).flatMap(count -> small.list().ofSize(count)));
  }

  private static Map<?, ?> join(Map<?, ?> first, Iterator<Map<?, ?>> rest) {
    ByteBuffer payload = ByteBuffer.allocate((Integer) first.get("total"));
    for (Map<?, ?> part = first; ; part = rest.next()) {
      ByteBuffer piece = (ByteBuffer) part.get("payload");
      Map<Object, Object> expected = new HashMap<>(first);
      expected.putAll(Map.of("kind", "part", "offset", payload.position(), "payload", piece));
      assertThat(part).isEqualTo(expected);
      assertThat(piece.remaining()).isBetween(1, MIB);
      if (!payload.put(piece).hasRemaining()) {
        return Map.of(
            "id",
            part.get("resourceId"),
            "witness",
            part.get("witness"),
            "payload",
            payload.flip());
      }
    }
  }

  private static Object item(Change change) {
    return change instanceof Change.Updated updated
        ? EncodingTest.fields(updated.resource())
        : Map.of("id", Long.toString(change.id()));
  }

  private static List<Change> changes(List<Integer> lengths) {
    List<Change> changes = new ArrayList<>();
    for (int length : lengths) {
      long id = Long.MAX_VALUE - changes.size();
      changes.add(
          length == DELETION
              ? new Change.Deleted(id, 1)
              : new Change.Updated(new Resource(id, noise(WITNESS), noise(length))));
    }
    return changes;
  }

  private static byte[] noise(int length) {
    return NOISE.computeIfAbsent(
        length,
        missing -> {
          byte[] bytes = new byte[length];
          new Random(length).nextBytes(bytes);
          return bytes;
        });
  }
}
