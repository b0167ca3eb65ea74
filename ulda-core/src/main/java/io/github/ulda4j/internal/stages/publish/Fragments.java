package io.github.ulda4j.internal.stages.publish;

import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Resource;
import java.util.ArrayList;
import java.util.List;

/** Fits a notification to the protocol's framing limits. */
public final class Fragments {
  /** One {@code ulda:changed.part} frame between a notification's begin and end. */
  public sealed interface Fragment {}

  public record Append(List<Change> items) implements Fragment {}

  /** The bytes of the resource's payload from {@code offset}, for {@code length}. */
  public record Part(Resource resource, int offset, int length) implements Fragment {}

  private Fragments() {}

  /** Chooses ordinary framing whenever the changes fit it. */
  public static Message.Content frame(List<Change> changes) {
    boolean fits = changes.size() <= ProtocolLimits.MAX_ENTRIES;
    long bytes = 0;
    for (Change change : changes) {
      fits &= payloadLength(change) <= ProtocolLimits.MAX_ATTACHMENT;
      bytes += binaryLength(change);
    }
    return fits && bytes <= ProtocolLimits.MAX_BINARY
        ? new Message.Changed(changes)
        : new Message.ChangedInParts(changes);
  }

  /** Splits changes into frames that each fit one packet, keeping their order. */
  public static List<Fragment> split(List<Change> changes) {
    List<Fragment> fragments = new ArrayList<>();
    List<Change> items = null;
    long bytes = 0;
    for (Change change : changes) {
      int total = payloadLength(change);
      if (change instanceof Change.Updated updated && total > ProtocolLimits.MAX_FRAGMENT) {
        for (int offset = 0; offset < total; offset += ProtocolLimits.MAX_FRAGMENT) {
          fragments.add(
              new Part(
                  updated.resource(),
                  offset,
                  Math.min(ProtocolLimits.MAX_FRAGMENT, total - offset)));
        }
        items = null;
        continue;
      }
      bytes += binaryLength(change);
      if (items == null
          || items.size() == ProtocolLimits.MAX_ENTRIES
          || bytes > ProtocolLimits.MAX_BINARY) {
        items = new ArrayList<>();
        bytes = binaryLength(change);
        fragments.add(new Append(items));
      }
      items.add(change);
    }
    return fragments;
  }

  static int payloadLength(Change change) {
    return change instanceof Change.Updated updated ? updated.resource().payload().length : 0;
  }

  private static int binaryLength(Change change) {
    return change instanceof Change.Updated updated
        ? updated.resource().witness().length + payloadLength(change)
        : 0;
  }
}
