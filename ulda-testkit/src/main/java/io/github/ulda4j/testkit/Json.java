package io.github.ulda4j.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.json.JSONArray;
import org.json.JSONObject;
import org.jspecify.annotations.Nullable;

/**
 * Converts between the testkit's values and the client library's. Reading is strict.
 *
 * <p>The testkit calls only what Android's org.json has too, because Spring Boot's test starter may
 * put that one first on the class path.
 */
final class Json {
  private Json() {}

  /** The constructors of org.json would turn a byte array into numbers, and drop nulls. */
  static Object write(@Nullable Object value) {
    if (value instanceof Entry entry) {
      return write(fields(entry, "id"));
    }
    if (value instanceof Map<?, ?> map) {
      JSONObject object = new JSONObject();
      map.forEach((key, member) -> object.put(String.valueOf(key), write(member)));
      return object;
    }
    if (value instanceof Collection<?> items) {
      JSONArray array = new JSONArray();
      items.forEach(item -> array.put(write(item)));
      return array;
    }
    return value == null ? JSONObject.NULL : value;
  }

  static Map<String, Object> fields(Entry entry, String idKey) {
    Map<String, Object> fields = new HashMap<>(Map.of("witness", entry.witness()));
    if (entry.id() != 0) {
      fields.put(idKey, Long.toString(entry.id()));
    }
    if (entry.payload() != null) {
      fields.put("payload", entry.payload());
    }
    return fields;
  }

  static void require(boolean condition, String rule) {
    if (!condition) {
      throw new AssertionError("the server broke the protocol: expected " + rule);
    }
  }

  static <T> T as(Class<T> type, @Nullable Object value) {
    require(type.isInstance(value), "a value of type " + type.getSimpleName());
    return requireNonNull(type.cast(value));
  }

  /** Returns an object that has these keys and no others. */
  static JSONObject object(@Nullable Object value, String... keys) {
    JSONObject object = as(JSONObject.class, value);
    Set<String> found = keys(object);
    require(found.equals(Set.of(keys)), "the keys " + List.of(keys) + ", not " + found);
    return object;
  }

  static Set<String> keys(JSONObject object) {
    Set<String> keys = new HashSet<>();
    object.keys().forEachRemaining(keys::add);
    return keys;
  }

  /** Returns objects as maps and arrays as lists, which are equal when their members are. */
  static Object plain(Object value) {
    if (value instanceof JSONObject object) {
      return keys(object).stream().collect(toMap(key -> key, key -> plain(object.get(key))));
    }
    if (value instanceof JSONArray array) {
      return IntStream.range(0, array.length()).mapToObj(i -> plain(array.get(i))).toList();
    }
    return value;
  }

  static List<Object> batch(@Nullable Object value) {
    JSONArray array = as(JSONArray.class, value);
    require(
        array.length() <= ProtocolLimits.MAX_ENTRIES,
        "at most " + ProtocolLimits.MAX_ENTRIES + " entries");
    return IntStream.range(0, array.length()).mapToObj(array::get).toList();
  }

  static long id(Object value) {
    String id = as(String.class, value);
    require(id.matches("[1-9][0-9]{0,18}"), "a canonical ID");
    return Long.parseLong(id);
  }

  static Entry entry(Object value) {
    return entry(object(value, "id", "witness", "payload"), "id", ProtocolLimits.MAX_ATTACHMENT);
  }

  static Fragment fragment(JSONObject object, String idKey) {
    return new Fragment(
        entry(object, idKey, ProtocolLimits.MAX_FRAGMENT),
        as(Integer.class, object.get("total")),
        as(Integer.class, object.get("offset")));
  }

  private static Entry entry(JSONObject object, String idKey, int maxPayload) {
    byte[] payload = as(byte[].class, object.get("payload"));
    require(payload.length <= maxPayload, "at most " + maxPayload + " bytes of payload");
    return new Entry(id(object.get(idKey)), as(byte[].class, object.get("witness")), payload);
  }
}
