package io.github.ulda4j.jetty.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import io.github.ulda4j.internal.protocol.Attachment;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the text of one Socket.IO packet: {@code type [attachments-] [/namespace,] [ackId]
 * [JSON]}. The UTF-8 and the JSON must be strict.
 */
public final class PacketDecoder {
  private static final int MAX_DEPTH = 32;
  private static final int MAX_DIGITS = 18;
  private static final int MAX_AUTH_VALUES = 1024;
  private static final int VALUE_BYTES = 64;
  private static final String ROOT = "/";

  /** An object with a repeated key gains this field, and so fails every command's validation. */
  private static final String REPEATED_KEY = "(repeated key)";

  /** Names are not shared between packets, so that no client can fill or poison a common table. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxNameLength(ProtocolLimits.MAX_HEADER)
                  .build())
          .build();

  private final char[] text;
  private final int end;
  private int at;
  private int attachments;
  private int values;
  private boolean repeatedKey;

  private PacketDecoder(CharBuffer decoded) {
    text = decoded.array();
    end = decoded.limit();
  }

  public static Packet decode(ByteBuffer utf8) throws Violation {
    try {
      return new PacketDecoder(UTF_8.newDecoder().decode(utf8)).packet();
    } catch (CharacterCodingException e) {
      throw new Violation("text that is not UTF-8");
    } catch (IOException e) {
      throw new Violation("text that is not strict JSON, or is nested too deeply");
    }
  }

  private Packet packet() throws Violation, IOException {
    Violation.unless(end > 0, "an empty packet");
    return switch (text[at++]) {
      case '0' -> connect(namespace());
      case '1' -> disconnect();
      case '2' -> event();
      case '5' -> binaryEvent();
      case '3', '6' -> throw new Violation("an ACK, which no event of the server asks for");
      default -> throw new Violation("an unknown packet type");
    };
  }

  @SuppressWarnings("unchecked") // object() builds the only maps.
  private Packet connect(String namespace) throws Violation, IOException {
    Object auth = at == end ? Map.of() : json();
    Violation.unless(
        auth instanceof Map && !repeatedKey, "a CONNECT whose auth is not a plain object");
    Violation.unless(
        values <= MAX_AUTH_VALUES, "a CONNECT whose auth has over 1,024 names and values");
    return new Packet.Connect(
        namespace,
        Collections.unmodifiableMap((Map<String, @Nullable Object>) requireNonNull(auth)),
        footprint());
  }

  private Packet disconnect() throws Violation {
    Violation.unless(namespace().equals(ROOT) && at == end, "a malformed DISCONNECT");
    return new Packet.Disconnect();
  }

  private Packet binaryEvent() throws Violation, IOException {
    long count = digits();
    Violation.unless(count >= 1 && at < end && text[at++] == '-', "a malformed attachment count");
    Violation.unless(count <= ProtocolLimits.MAX_ATTACHMENTS, "more than 128 attachments");
    attachments = (int) count;
    return event();
  }

  @SuppressWarnings("unchecked") // array() builds the only lists.
  private Packet event() throws Violation, IOException {
    Violation.unless(namespace().equals(ROOT), "an event outside the root namespace");
    long ackId = digits();
    if (json() instanceof List<?> data
        && !data.isEmpty()
        && (data.get(0) instanceof String || data.get(0) instanceof Number)) {
      return new Packet.Event(ackId, attachments, (List<@Nullable Object>) data, footprint());
    }
    throw new Violation("an event without a name");
  }

  private long footprint() {
    return 2L * end + (long) VALUE_BYTES * values;
  }

  private String namespace() {
    if (at == end || text[at] != '/') {
      return ROOT;
    }
    int start = at;
    while (at < end && text[at] != ',') {
      at++;
    }
    String namespace = new String(text, start, at - start);
    at = Math.min(end, at + 1);
    return namespace;
  }

  /** Returns the number here, or -1 if there is none. */
  private long digits() throws Violation {
    int start = at;
    long number = 0;
    for (; at < end && text[at] >= '0' && text[at] <= '9'; at++) {
      Violation.unless(at - start < MAX_DIGITS, "a number of more than 18 digits");
      number = number * 10 + (text[at] - '0');
    }
    return at == start ? Packet.Event.NO_ACK : number;
  }

  private @Nullable Object json() throws Violation, IOException {
    try (JsonParser parser = JSON.createParser(text, at, end - at)) {
      Violation.unless(parser.nextToken() != null, "a packet without its JSON");
      Object value = value(parser);
      Violation.unless(parser.nextToken() == null, "text after the JSON");
      return value;
    }
  }

  private @Nullable Object value(JsonParser parser) throws Violation, IOException {
    values++;
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(parser);
      case START_ARRAY -> array(parser);
      case VALUE_STRING -> parser.getText();
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> parser.getNumberValue();
      case VALUE_TRUE -> true;
      case VALUE_FALSE -> false;
      default -> null;
    };
  }

  private List<@Nullable Object> array(JsonParser parser) throws Violation, IOException {
    List<@Nullable Object> items = new ArrayList<>(2);
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(value(parser));
    }
    return items;
  }

  private Object object(JsonParser parser) throws Violation, IOException {
    Map<String, @Nullable Object> fields = new HashMap<>(4);
    int count = 0;
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      fields.put(name, value(parser));
      count++;
    }
    values += count;
    if (fields.size() < count) {
      repeatedKey = true;
      // The other fields stay, so that a step with this fault still names the upload that it
      // spoils.
      fields.put(REPEATED_KEY, null);
      return fields;
    }
    if (attachments > 0 && count == 2 && Objects.equals(fields.get("_placeholder"), true)) {
      if (fields.get("num") instanceof Integer index && index >= 0 && index < attachments) {
        return new Attachment(index);
      }
      throw new Violation("a placeholder for an attachment that the packet lacks");
    }
    return fields;
  }
}
