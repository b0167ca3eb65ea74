package io.github.ulda4j.jetty.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.socket.engineio.parser.Parser;
import io.socket.parser.IOParser;
import io.socket.parser.Packet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.json.JSONArray;
import org.json.JSONObject;

/**
 * The parsers of socket.io-client, on trees of lists, maps and byte buffers. A message is the
 * content of an Engine.IO frame: a string or a byte array.
 */
final class RealParser {
  /** The {@code ackId} of an event is -1. */
  record Decoded(boolean ack, long ackId, List<?> data) {}

  private RealParser() {}

  static List<Object> encode(Receiver.Event event) {
    Packet<Object> packet = new Packet<>(IOParser.EVENT, toJson(event.data()));
    packet.id = (int) event.ackId();
    List<Object> messages = new ArrayList<>();
    new IOParser.Encoder().encode(packet, encoded -> messages.addAll(List.of(encoded)));
    return messages;
  }

  static byte[] encodeBody(List<Object> messages) {
    StringBuilder body = new StringBuilder();
    Parser.encodePayload(
        messages.stream()
            .map(message -> new io.socket.engineio.parser.Packet<>("message", message))
            .toArray(io.socket.engineio.parser.Packet<?>[]::new),
        body::append);
    return body.toString().getBytes(UTF_8);
  }

  static List<Object> decodeBody(String body) {
    List<Object> messages = new ArrayList<>();
    Parser.decodePayload(
        body,
        (packet, index, total) ->
            messages.add(((io.socket.engineio.parser.Packet<?>) packet).data));
    return messages;
  }

  static List<Object> decodeFrames(EngineFrame[] frames) {
    List<Object> messages = new ArrayList<>();
    for (EngineFrame frame : frames) {
      byte[] bytes =
          Arrays.copyOfRange(frame.bytes(), frame.offset(), frame.offset() + frame.length());
      messages.add(frame.text() ? Parser.decodePacket(new String(bytes, UTF_8)).data : bytes);
    }
    return messages;
  }

  static List<Decoded> decode(List<Object> messages) {
    List<Decoded> packets = new ArrayList<>();
    IOParser.Decoder decoder = new IOParser.Decoder();
    decoder.onDecoded(
        packet -> {
          boolean ack = packet.type == IOParser.ACK || packet.type == IOParser.BINARY_ACK;
          Object data =
              mapLeaves(
                  ((JSONArray) packet.data).toList(),
                  leaf -> leaf instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : leaf);
          packets.add(new Decoded(ack, packet.id, (List<?>) data));
        });
    for (Object message : messages) {
      if (message instanceof String text) {
        decoder.add(text);
      } else {
        decoder.add((byte[]) message);
      }
    }
    return packets;
  }

  static Object mapLeaves(Object value, UnaryOperator<Object> change) {
    if (value instanceof List<?> list) {
      return list.stream().map(item -> mapLeaves(item, change)).toList();
    }
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> changed = new HashMap<>();
      map.forEach((key, item) -> changed.put(key, mapLeaves(item, change)));
      return changed;
    }
    return change.apply(value);
  }

  private static Object toJson(Object value) {
    if (value instanceof List<?> list) {
      JSONArray array = new JSONArray();
      list.forEach(item -> array.put(toJson(item)));
      return array;
    }
    if (value instanceof Map<?, ?> map) {
      JSONObject object = new JSONObject();
      map.forEach((key, item) -> object.put((String) key, toJson(item)));
      return object;
    }
    return value instanceof ByteBuffer bytes ? bytes.array() : JSONObject.wrap(value);
  }
}
