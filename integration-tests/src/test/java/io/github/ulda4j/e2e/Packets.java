package io.github.ulda4j.e2e;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.OwnedRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.json.JSONObject;

/** Builds the frames of commands for a {@link RawClient}. */
final class Packets {
  private final List<Object> attachments = new ArrayList<>();

  private Packets() {}

  /** In the body, an array becomes an attachment and an {@link OwnedRecord} its ID. */
  static Object[] command(int ackId, String name, Object body) {
    Packets packet = new Packets();
    String json = ackId + "[\"ulda:" + name + "\"," + packet.json(body) + "]";
    int count = packet.attachments.size();
    packet.attachments.add(0, count == 0 ? "42" + json : "45" + count + "-" + json);
    return packet.attachments.toArray();
  }

  /** Returns the frames of that many commands, whose ACK IDs count from zero. */
  static Object[] commands(int count, String name, IntFunction<Object> body) {
    return IntStream.range(0, count)
        .mapToObj(i -> command(i, name, body.apply(i)))
        .flatMap(Stream::of)
        .toArray();
  }

  /** Returns the header of a packet that announces attachments, and is refused once it has them. */
  static String announcing(int attachments) {
    return "45" + attachments + "-0[\"ulda:none\",{}]";
  }

  static String refusal(ErrorCode code) {
    return "{\"ok\":false,\"error\":\"" + code.wireName() + "\"}";
  }

  private String json(Object value) {
    if (value instanceof byte[]) {
      attachments.add(value);
      return "{\"_placeholder\":true,\"num\":" + (attachments.size() - 1) + "}";
    } else if (value instanceof OwnedRecord record) {
      return json(Long.toString(record.id()));
    } else if (value instanceof Entry entry) {
      Map<String, Object> fields =
          new TreeMap<>(Map.of("witness", entry.witness(), "payload", entry.payload()));
      if (entry.id() != 0) {
        fields.put("id", Long.toString(entry.id()));
      }
      return json(fields);
    } else if (value instanceof List<?> items) {
      return items.stream().map(this::json).collect(Collectors.joining(",", "[", "]"));
    } else if (value instanceof Map<?, ?> fields) {
      return fields.entrySet().stream()
          .map(field -> json(field.getKey()) + ":" + json(field.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    return JSONObject.valueToString(value);
  }
}
