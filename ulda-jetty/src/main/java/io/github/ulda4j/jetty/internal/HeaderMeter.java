package io.github.ulda4j.jetty.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.jetty.internal.transport.RequestHead;
import java.nio.ByteBuffer;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that Jetty's parser holds for one socket. It shows nothing of headers that are
 * still arriving, so every byte that belongs to no known head or body counts as the worst header.
 */
final class HeaderMeter {
  /** The shortest line has three bytes. */
  private static final long WORST_BYTES_PER_BYTE = RequestHead.HEAP_PER_LINE / 3;

  /** CR LF CR LF, with which no unfinished head ends. */
  private static final int BLANK_LINE = 0x0d0a0d0a;

  @GuardedBy("this")
  private long received;

  @GuardedBy("this")
  private int lastRead;

  @GuardedBy("this")
  private int lastFourBytes;

  @GuardedBy("this")
  private long contentBeforeLastRead;

  /** Whether a request has ended since the last read, and no other is half received. */
  @GuardedBy("this")
  private boolean betweenRequests;

  /** How many of the received bytes were heads, framing of chunks, or bodies that have ended. */
  @GuardedBy("this")
  private long explained;

  /** The parser keeps the buffers of the heaviest head that it has seen. */
  @GuardedBy("this")
  private long heaviestHead;

  @GuardedBy("this")
  private @Nullable Request current;

  /** Counts the last bytes of the buffer. Jetty reads only once it has parsed all earlier ones. */
  synchronized void received(ByteBuffer buffer, int bytes) {
    if (betweenRequests) {
      explained = received;
      betweenRequests = false;
    }
    explainFraming();
    contentBeforeLastRead = content();
    received += bytes;
    lastRead = bytes;
    for (int i = buffer.limit() - Math.min(bytes, Integer.BYTES); i < buffer.limit(); i++) {
      lastFourBytes = (lastFourBytes << Byte.SIZE) | Byte.toUnsignedInt(buffer.get(i));
    }
  }

  /** Returns the heap that is held while this request is served. */
  synchronized long begin(Request request) {
    RequestHead head = RequestHead.of(request);
    heaviestHead = Math.max(heaviestHead, head.heap() + head.bytes());
    // However the client has spaced it, the head ended within the last read.
    explained = Math.min(received, Math.max(explained + head.bytes(), received - lastRead));
    contentBeforeLastRead = 0;
    current = request;
    betweenRequests = false;
    return heaviestHead;
  }

  synchronized void end() {
    explainFraming();
    explained += body();
    current = null;
    betweenRequests = lastFourBytes == BLANK_LINE;
  }

  synchronized boolean isInRequest() {
    return current != null;
  }

  /** Returns the heap that is held once Jetty has parsed all that it has read. */
  synchronized long whenParsed() {
    explainFraming();
    long unexplained = betweenRequests ? 0 : Math.max(0, received - explained - body());
    return heaviestHead + WORST_BYTES_PER_BYTE * Math.min(unexplained, OwnConnector.MAX_HEAD_BYTES);
  }

  /** Trailers follow the content, so a read that brought content had none before it. */
  private synchronized void explainFraming() {
    if (content() > contentBeforeLastRead) {
      explained = Math.max(explained, received - lastRead - contentBeforeLastRead);
    }
  }

  private synchronized long body() {
    return current == null ? 0 : Math.max(current.getLength(), content());
  }

  private synchronized long content() {
    return current == null ? 0 : Request.getContentBytesRead(current);
  }
}
