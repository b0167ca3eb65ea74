package io.github.ulda4j.internal.protocol;

import static net.jqwik.api.Arbitraries.frequency;
import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Arbitraries.longs;
import static net.jqwik.api.Arbitraries.of;
import static net.jqwik.api.Arbitraries.oneOf;
import static net.jqwik.api.Combinators.combine;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;

/** Well-shaped commands around every limit, and the same with a little damage. */
class CommandValidationTest {
  private static final List<Integer> LENGTHS =
      List.of(0, 1, 163, 167, 168, (1 << 20) - 167, (1 << 20) - 166, 1 << 20, (1 << 20) + 1);
  private static final List<byte[]> ATTACHMENTS = LENGTHS.stream().map(byte[]::new).toList();
  private static final List<Object> STRAYS =
      Arrays.asList(
          null,
          true,
          0,
          1,
          -1,
          1.5,
          2.0,
          1e300,
          Double.POSITIVE_INFINITY,
          BigInteger.TEN.pow(19),
          "",
          "0",
          "1",
          "01",
          "+1",
          "-1",
          " 1",
          "1.0",
          "1e3",
          "\u0661",
          "9223372036854775808",
          "18446744073709551617",
          "create",
          "ulda:update",
          "ulda:delete",
          "resource:read",
          "part",
          List.of(),
          List.of("1"),
          Map.of(),
          bytes(0),
          bytes(168),
          new Object());

  /** Replaces, removes or adds one value of the container that {@code place} leads to. */
  record Damage(int place, int kind, int stray, String key) {}

  @Property(seed = "1", tries = 2500, edgeCases = EdgeCasesMode.NONE)
  void theParserAgreesWithTheModel(
      @ForAll("commands") List<Object> command, @ForAll("damages") List<Damage> damages) {
    Object event = command;
    for (Damage damage : damages) {
      event = damaged(event, damage.place(), damage);
    }
    Object expected = CommandModel.expect((List<?>) CommandModel.resolve(event, ATTACHMENTS));

    assertThat(CommandModel.describe(CommandParser.parse((List<?>) event, ATTACHMENTS, 167)))
        .isEqualTo(expected);

    Statistics.collect(expected instanceof String code ? code : "valid");
    Statistics.coverage(
        seen ->
            List.of("valid", CommandModel.INVALID, CommandModel.TOO_LARGE)
                .forEach(outcome -> seen.check(outcome).count(count -> count > 50)));
  }

  @Property(seed = "2", tries = 30)
  void eightMebibytesFitAndOneByteMoreDoesNot(@ForAll("places") int place) {
    List<Object> items = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      items.add(Map.of("witness", bytes(167), "payload", bytes((1 << 20) - 167)));
    }
    assertThat(parseCreate(items)).isInstanceOf(List.class);

    items.set(place % 8, Map.of("witness", bytes(167), "payload", bytes((1 << 20) - 166)));
    assertThat(parseCreate(items)).isEqualTo(CommandModel.TOO_LARGE);
  }

  @Provide
  Arbitrary<List<Object>> commands() {
    Arbitrary<String> id =
        oneOf(longs().greaterOrEqual(1), of(1L, 2L, Long.MAX_VALUE)).map(String::valueOf);
    Arbitrary<String> rare = longs().greaterOrEqual(1 << 30).withoutEdgeCases().map(n -> "" + n);
    Arbitrary<?> payload = of(LENGTHS).map(CommandValidationTest::bytes);
    Arbitrary<?> witness =
        frequency(Tuple.of(9, 167), Tuple.of(9, 163), Tuple.of(2, 1), Tuple.of(1, 168))
            .map(CommandValidationTest::bytes);
    Arbitrary<?> number = of(0, 1, 163, 1 << 20, 1 << 21, 1L << 40);
    Arbitrary<?> token = just("t");
    Arbitrary<?> creation = object(Map.of("witness", witness, "payload", payload));
    Arbitrary<?> update = object(Map.of("id", id, "witness", witness, "payload", payload));
    Arbitrary<?> deletion = object(Map.of("id", id, "witness", witness));
    Arbitrary<?> plain = object(Map.of("id", rare, "witness", just(bytes(167))));
    Map<String, Arbitrary<?>> part =
        Map.of("token", token, "witness", witness, "total", number, "offset", number);
    return oneOf(
        event("ulda:hello", just(Map.of())),
        event("ulda:session.close", just(Map.of())),
        event("ulda:read", oneOf(few(id), aboutSixtyFour(rare))),
        event("ulda:create", few(creation)),
        event("ulda:update", few(update)),
        event("ulda:delete", oneOf(few(oneOf(update, deletion)), aboutSixtyFour(plain))),
        step("begin", Map.of("action", of("create", "update", "delete"), "count", number)),
        step("append", Map.of("token", token, "items", few(oneOf(creation, update, deletion)))),
        step("append", Map.of("token", token, "items", aboutSixtyFour(plain))),
        step("part", with(part, "payload", payload)),
        step("part", with(with(part, "payload", payload), "resourceId", id)),
        step("commit", Map.of("token", token)),
        step("cancel", Map.of("token", token)),
        step("read", Map.of("resourceId", id, "offset", number)));
  }

  @Provide
  Arbitrary<List<Damage>> damages() {
    Arbitrary<Damage> damage =
        combine(
                places(),
                of(0, 1, 2, 3),
                of(IntStream.range(0, STRAYS.size()).boxed().toList()),
                of("id", "payload", "resourceId", "token", "role"))
            .as(Damage::new);
    return of(0, 1, 2).flatMap(count -> damage.list().ofSize(count));
  }

  @Provide
  Arbitrary<Integer> places() {
    return integers().greaterOrEqual(0).withDistribution(RandomDistribution.uniform());
  }

  private static Object parseCreate(List<Object> items) {
    return CommandModel.describe(
        CommandParser.parse(List.of("ulda:create", items), ATTACHMENTS, 167));
  }

  private static Object damaged(Object value, int place, Damage damage) {
    List<Object> keys = new ArrayList<>();
    List<Object> items = new ArrayList<>();
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> sorted = new TreeMap<>(map);
      keys.addAll(sorted.keySet());
      items.addAll(sorted.values());
    } else {
      items.addAll((List<?>) value);
    }
    boolean event = place == damage.place();
    int at = event && place % 8 > 0 ? items.size() - 1 : place / 8 % Math.max(1, items.size());
    Object stray = STRAYS.get(damage.stray());
    Object chosen = items.isEmpty() ? null : items.get(at);
    if (place % 8 > 0 && (chosen instanceof List || chosen instanceof Map)) {
      items.set(at, damaged(chosen, place / 64, damage));
    } else if (items.isEmpty() || damage.kind() == 0) {
      keys.add(damage.key());
      items.add(stray);
    } else if (damage.kind() == 1) {
      items.remove(at);
      if (value instanceof Map) {
        keys.remove(at);
      }
    } else {
      items.set(at, stray);
    }
    return value instanceof Map ? zip(keys, items) : items;
  }

  private static Attachment bytes(int length) {
    return new Attachment(LENGTHS.indexOf(length));
  }

  private static Arbitrary<List<Object>> event(String name, Arbitrary<?> body) {
    return body.map(value -> List.of(name, value));
  }

  private static Arbitrary<List<Object>> step(String kind, Map<String, Arbitrary<?>> fields) {
    return event("ulda:transfer", object(with(fields, "kind", just(kind))));
  }

  private static Arbitrary<?> few(Arbitrary<?> item) {
    return item.list().ofMinSize(1).ofMaxSize(10);
  }

  private static Arbitrary<?> aboutSixtyFour(Arbitrary<?> item) {
    return item.list().ofMinSize(64).ofMaxSize(65).uniqueElements();
  }

  private static Arbitrary<?> object(Map<String, Arbitrary<?>> fields) {
    Map<String, Arbitrary<?>> sorted = new TreeMap<>(fields);
    return combine(sorted.values().stream().map(Arbitrary::asGeneric).toList())
        .as(values -> zip(List.copyOf(sorted.keySet()), values));
  }

  private static Map<String, Arbitrary<?>> with(
      Map<String, Arbitrary<?>> fields, String key, Arbitrary<?> value) {
    Map<String, Arbitrary<?>> more = new TreeMap<>(fields);
    more.put(key, value);
    return more;
  }

  private static Map<Object, Object> zip(List<?> keys, List<?> values) {
    Map<Object, Object> map = new TreeMap<>();
    IntStream.range(0, keys.size()).forEach(i -> map.put(keys.get(i), values.get(i)));
    return map;
  }
}
