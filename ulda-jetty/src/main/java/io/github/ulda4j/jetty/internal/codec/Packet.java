package io.github.ulda4j.jetty.internal.codec;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Socket.IO packet that a client may send. */
public sealed interface Packet {
  record Connect(String namespace, Map<String, @Nullable Object> auth, long footprint)
      implements Packet {}

  record Disconnect() implements Packet {}

  /**
   * An event's header.
   *
   * @param ackId the ID of its callback, or {@link #NO_ACK}
   * @param data its name and arguments, in the form that {@code CommandParser} takes
   * @param footprint the heap that the data occupies
   */
  record Event(long ackId, int attachments, List<@Nullable Object> data, long footprint)
      implements Packet {
    public static final long NO_ACK = -1;
  }
}
