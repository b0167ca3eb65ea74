package io.github.ulda4j.jetty.internal.codec;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.stages.publish.Fragments;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Resource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Encodes replies and notifications as Engine.IO frames. Their JSON holds only digits, hex and
 * fixed words, so nothing needs escaping, and attachments are never copied.
 */
public final class PacketEncoder {
  private static final char EVENT = '2';
  private static final char ACK = '3';
  private static final String PART = "\"ulda:changed.part\",{\"kind\":";

  private final List<EngineFrame> frames = new ArrayList<>();
  private final List<EngineFrame> attachments = new ArrayList<>();
  private final StringBuilder json = new StringBuilder(128);

  private PacketEncoder() {}

  /** Returns the frames of one message, which may be many packets. */
  public static EngineFrame[] encode(Message.Content content) {
    PacketEncoder encoder = new PacketEncoder();
    if (content instanceof Message.Ack ack) {
      encoder.ack(ack);
    } else if (content instanceof Message.Changed changed) {
      encoder.changed(changed.changes());
    } else {
      encoder.changedInParts(((Message.ChangedInParts) content).changes());
    }
    return encoder.frames.toArray(new EngineFrame[0]);
  }

  /** Returns the packet that refuses a CONNECT. */
  public static String connectError(String namespace, String message) {
    String quoted = String.valueOf(JsonStringEncoder.getInstance().quoteAsString(message));
    // A namespace is echoed only if it is plain, so that it cannot break a polling body apart.
    String prefix = namespace.matches("/[ -~]+") ? namespace + "," : "";
    return "44" + prefix + "{\"message\":\"" + quoted + "\"}";
  }

  private void ack(Message.Ack ack) {
    Reply reply = ack.reply();
    json.append(ack.id()).append("[{\"ok\":").append(!(reply instanceof Reply.Refused));
    if (reply instanceof Reply.Refused refused) {
      json.append(",\"error\":\"").append(refused.code().wireName()).append('"');
    } else if (reply instanceof Reply.Begun begun) {
      json.append(",\"token\":\"").append(begun.token()).append('"');
    } else if (reply instanceof Reply.Created created) {
      array(",\"data\":", Arrays.stream(created.ids()).boxed().toList(), this::id);
    } else if (reply instanceof Reply.Resources read) {
      array(",\"data\":", read.resources(), this::resource);
    } else if (reply instanceof Reply.Fragment fragment) {
      json.append(",\"data\":{");
      fields("\"id\":", fragment.piece(), 0, fragment.piece().payload().length);
      position(fragment.total(), fragment.offset());
      json.append('}');
    }
    finish(ACK);
  }

  private void changed(List<Change> changes) {
    json.append("[\"ulda:changed\",{");
    array(
        "\"updated\":",
        changes.stream().filter(Change.Updated.class::isInstance).toList(),
        this::item);
    array(
        ",\"deleted\":",
        changes.stream().filter(Change.Deleted.class::isInstance).toList(),
        change -> id(change.id()));
    finish(EVENT);
  }

  private void changedInParts(List<Change> changes) {
    beginPart("begin").append(",\"count\":").append(changes.size());
    finish(EVENT);
    for (Fragments.Fragment fragment : Fragments.split(changes)) {
      if (fragment instanceof Fragments.Part part) {
        beginPart("part");
        fields(",\"resourceId\":", part.resource(), part.offset(), part.length());
        position(part.resource().payload().length, part.offset());
      } else {
        beginPart("append");
        array(",\"items\":", ((Fragments.Append) fragment).items(), this::item);
      }
      finish(EVENT);
    }
    beginPart("end");
    finish(EVENT);
  }

  private StringBuilder beginPart(String kind) {
    return json.append('[').append(PART).append('"').append(kind).append('"');
  }

  private void item(Change change) {
    if (change instanceof Change.Updated updated) {
      resource(updated.resource());
    } else {
      json.append("{\"id\":");
      id(change.id());
      json.append('}');
    }
  }

  private void resource(Resource resource) {
    fields("{\"id\":", resource, 0, resource.payload().length);
    json.append('}');
  }

  private void fields(String idKey, Resource resource, int offset, int length) {
    json.append(idKey);
    id(resource.id());
    attach(",\"witness\":", resource.witness(), 0, resource.witness().length);
    attach(",\"payload\":", resource.payload(), offset, length);
  }

  private void position(int total, int offset) {
    json.append(",\"total\":").append(total).append(",\"offset\":").append(offset);
  }

  private void id(long id) {
    json.append('"').append(id).append('"');
  }

  private void attach(String key, byte[] bytes, int offset, int length) {
    json.append(key)
        .append("{\"_placeholder\":true,\"num\":")
        .append(attachments.size())
        .append('}');
    attachments.add(new EngineFrame(false, bytes, offset, length));
  }

  private <T> void array(String key, List<T> items, Consumer<T> write) {
    json.append(key).append('[');
    for (int i = 0; i < items.size(); i++) {
      json.append(i == 0 ? "" : ",");
      write.accept(items.get(i));
    }
    json.append(']');
  }

  /**
   * Closes the packet's one object. The binary form of a packet type is three above the plain one.
   */
  private void finish(char type) {
    String prefix =
        attachments.isEmpty() ? "4" + type : "4" + (char) (type + 3) + attachments.size() + "-";
    frames.add(EngineFrame.text(json.insert(0, prefix).append("}]").toString()));
    frames.addAll(attachments);
    attachments.clear();
    json.setLength(0);
  }
}
