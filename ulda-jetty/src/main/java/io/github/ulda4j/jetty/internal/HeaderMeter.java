package io.github.ulda4j.jetty.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.jetty.internal.transport.RequestHead;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that Jetty's parser holds for one socket. It shows nothing of headers that are
 * still arriving, so every byte that belongs to no known head or body counts as the worst header.
 */
final class HeaderMeter {
  /** The shortest line has three bytes. */
  private static final long WORST_BYTES_PER_BYTE = RequestHead.HEAP_PER_LINE / 3;

  private final AtomicLong received = new AtomicLong();
  private volatile int lastRead;

  /** How many of the received bytes were heads, or bodies of requests that have ended. */
  @GuardedBy("this")
  private long explained;

  /** The parser keeps the buffers of the heaviest head that it has seen. */
  @GuardedBy("this")
  private long heaviestHead;

  @GuardedBy("this")
  private @Nullable Request current;

  void received(int bytes) {
    received.addAndGet(bytes);
    lastRead = bytes;
  }

  /** Returns the heap that is held while this request is served. */
  synchronized long begin(Request request) {
    RequestHead head = RequestHead.of(request);
    heaviestHead = Math.max(heaviestHead, head.heap() + head.bytes());
    // However the client has spaced it, the head ended within the last read.
    long all = received.get();
    explained = Math.min(all, Math.max(explained + head.bytes(), all - lastRead));
    current = request;
    return heaviestHead;
  }

  synchronized void end() {
    explained += body();
    current = null;
  }

  /** Returns the heap that is held once Jetty has parsed all that it has read. */
  synchronized long whenParsed() {
    long unexplained = Math.max(0, received.get() - explained - body());
    return heaviestHead + WORST_BYTES_PER_BYTE * Math.min(unexplained, OwnConnector.MAX_HEAD_BYTES);
  }

  private synchronized long body() {
    return current == null
        ? 0
        : Math.max(current.getLength(), Request.getContentBytesRead(current));
  }
}
