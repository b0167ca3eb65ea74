package io.github.ulda4j.internal.protocol;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The protocol's rules for a command, as a table of shapes. Binary values are byte buffers. */
public final class CommandModel {
  static final String INVALID = "invalid_request";
  static final String TOO_LARGE = "too_large";

  private static final Set<String> CREATE = Set.of("witness", "payload");
  private static final Set<String> UPDATE = Set.of("id", "witness", "payload");
  private static final Set<String> DELETE = Set.of("id", "witness");
  private static final Set<String> PART =
      Set.of("kind", "token", "witness", "total", "offset", "payload");
  private static final Map<String, Predicate<Object>> FIELDS =
      Map.of(
          "kind", value -> true,
          "id", CommandModel::isId,
          "resourceId", CommandModel::isId,
          "witness", value -> length(value) > 0,
          "payload", value -> value instanceof ByteBuffer,
          "token", value -> value instanceof String,
          "action", value -> Stream.of("create", "update", "delete").anyMatch(a -> a.equals(value)),
          "count", value -> isWhole(value, 1),
          "total", value -> isWhole(value, 0),
          "offset", value -> isWhole(value, 0));

  private CommandModel() {}

  /** Returns the error code for an event, or if it is valid the event with numbers as longs. */
  public static Object expect(List<?> event) {
    if (event.size() != 2 || !isValid(String.valueOf(event.get(0)), event.get(1))) {
      return INVALID;
    }
    Object body = event.get(1);
    List<?> items = List.of(body);
    if (body instanceof Map<?, ?> step) {
      items = step.get("items") instanceof List<?> appended ? appended : items;
      Map<Object, Object> normal = new HashMap<>(step);
      normal.replaceAll((key, value) -> value instanceof Number n ? (long) n.doubleValue() : value);
      body = normal;
    } else {
      items = (List<?>) body;
    }
    boolean fits =
        items.size() <= 64
            && length(field(body, "payload")) <= 1_048_576
            && lengths(items, "witness").allMatch(length -> length <= 167)
            && lengths(items, "witness").sum() + lengths(items, "payload").sum() <= 8_388_608;
    return fits ? List.of(event.get(0), body) : TOO_LARGE;
  }

  /** Turns a parsed command back into the form that {@link #expect} returns. */
  public static Object describe(Command command) {
    if (command instanceof Command.Malformed) {
      return INVALID;
    }
    if (command instanceof Command.Oversized oversized) {
      return oversized.refusal().code().wireName();
    }
    return List.of("ulda:" + command.name(), body(command));
  }

  private static boolean isValid(String name, Object body) {
    return switch (name) {
      case "ulda:hello", "ulda:session.close" -> has(body, Set.of());
      case "ulda:read" ->
          body instanceof List<?> ids
              && !ids.isEmpty()
              && ids.stream().allMatch(CommandModel::isId)
              && Set.copyOf(ids).size() == ids.size();
      case "ulda:create" -> areEntries(body, List.of(CREATE));
      case "ulda:update" -> areEntries(body, List.of(UPDATE));
      case "ulda:delete" ->
          areEntries(body, List.of(UPDATE, DELETE)) && !areEntries(body, List.of(UPDATE));
      case "ulda:transfer" -> body instanceof Map<?, ?> step && isStep(step);
      default -> false;
    };
  }

  private static boolean isStep(Map<?, ?> step) {
    return switch (String.valueOf(step.get("kind"))) {
      case "begin" -> has(step, Set.of("kind", "action", "count"));
      case "commit", "cancel" -> has(step, Set.of("kind", "token"));
      case "read" -> has(step, Set.of("kind", "resourceId", "offset"));
      case "append" ->
          has(without(step, "items"), Set.of("kind", "token"))
              && areEntries(step.get("items"), List.of(CREATE, UPDATE, DELETE));
      case "part" ->
          has(isId(step.get("resourceId")) ? without(step, "resourceId") : step, PART)
              && advances(whole(step, "offset"), length(step.get("payload")), whole(step, "total"));
      default -> false;
    };
  }

  private static boolean advances(long offset, int length, long total) {
    return length <= total - offset && (length > 0 || total == 0);
  }

  private static boolean areEntries(Object value, List<Set<String>> shapes) {
    if (!(value instanceof List<?> items) || items.isEmpty()) {
      return false;
    }
    List<?> ids = items.stream().map(item -> field(item, "id")).filter(Objects::nonNull).toList();
    return items.stream().allMatch(item -> shapes.stream().anyMatch(shape -> has(item, shape)))
        && Set.copyOf(ids).size() == ids.size();
  }

  private static boolean has(Object value, Set<String> keys) {
    return value instanceof Map<?, ?> map
        && map.keySet().equals(keys)
        && keys.stream().allMatch(key -> FIELDS.get(key).test(map.get(key)));
  }

  private static boolean isId(Object value) {
    return value instanceof String id
        && id.matches("[1-9][0-9]{0,18}")
        && new BigInteger(id).bitLength() < 64;
  }

  private static boolean isWhole(Object value, int minimum) {
    return value instanceof Number number
        && Double.isFinite(number.doubleValue())
        && number.doubleValue() == Math.rint(number.doubleValue())
        && number.doubleValue() >= minimum;
  }

  private static long whole(Map<?, ?> map, String key) {
    return (long) ((Number) map.get(key)).doubleValue();
  }

  private static Map<?, ?> without(Map<?, ?> map, String key) {
    Map<?, ?> rest = new HashMap<>(map);
    rest.remove(key);
    return rest;
  }

  private static Object field(Object value, String key) {
    return value instanceof Map<?, ?> map ? map.get(key) : null;
  }

  private static int length(Object value) {
    return value instanceof ByteBuffer bytes ? bytes.remaining() : 0;
  }

  private static LongStream lengths(List<?> items, String key) {
    return items.stream().mapToLong(item -> length(field(item, key)));
  }

  private static Object body(Command command) {
    if (command instanceof Command.Read read) {
      return LongStream.of(read.ids()).mapToObj(Long::toString).toList();
    } else if (command instanceof Command.Write write) {
      return entries(write.entries());
    } else if (command instanceof Command.Begin begin) {
      String action = begin.action().name().toLowerCase(Locale.ROOT);
      return Map.of("kind", "begin", "action", action, "count", begin.count());
    } else if (command instanceof Command.Append append) {
      return Map.of("kind", "append", "token", append.token(), "items", entries(append.entries()));
    } else if (command instanceof Command.Part part) {
      Map<String, Object> step = entry("resourceId", part.piece());
      step.putAll(Map.of("kind", "part", "token", part.token()));
      step.putAll(Map.of("total", part.total(), "offset", part.offset()));
      return step;
    } else if (command instanceof Command.Commit commit) {
      return Map.of("kind", "commit", "token", commit.token());
    } else if (command instanceof Command.Cancel cancel) {
      return Map.of("kind", "cancel", "token", cancel.token());
    } else if (command instanceof Command.ReadFragment read) {
      return Map.of("kind", "read", "resourceId", "" + read.id(), "offset", read.offset());
    }
    return Map.of();
  }

  private static List<?> entries(List<Entry> entries) {
    return entries.stream().map(entry -> entry("id", entry)).toList();
  }

  private static Map<String, Object> entry(String idKey, Entry entry) {
    Map<String, Object> fields = new HashMap<>(Map.of("witness", ByteBuffer.wrap(entry.witness())));
    if (entry.id() != Entry.NEW) {
      fields.put(idKey, Long.toString(entry.id()));
    }
    if (entry.payload() != null) {
      fields.put("payload", ByteBuffer.wrap(entry.payload()));
    }
    return fields;
  }

  /** Replaces each attachment of a tree by a {@link ByteBuffer}, which compares by content. */
  public static Object resolve(Object value, List<byte[]> attachments) {
    if (value instanceof List<?> list) {
      return list.stream().map(item -> resolve(item, attachments)).toList();
    }
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> resolved = new HashMap<>();
      map.forEach((key, item) -> resolved.put(key, resolve(item, attachments)));
      return resolved;
    }
    return value instanceof Attachment at ? ByteBuffer.wrap(attachments.get(at.index())) : value;
  }
}
