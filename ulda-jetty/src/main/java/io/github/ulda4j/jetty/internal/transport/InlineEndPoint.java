package io.github.ulda4j.jetty.internal.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.Invocable;
import org.eclipse.jetty.util.thread.Scheduler;

/**
 * A socket of our own connector. Jetty assumes that a WebSocket's reader may block, and changes
 * threads for every read. Ours never blocks, so it can run on the selector's thread.
 */
public final class InlineEndPoint extends SocketChannelEndPoint {
  private static final int READS_PER_TURN = 4;

  private volatile boolean inline;
  private volatile boolean inRequest;
  private volatile long awaitsRequestSince = System.nanoTime();
  private int reads;
  private Callback wrapped = Callback.NOOP;
  private Callback wrapper = Callback.NOOP;

  public InlineEndPoint(
      SocketChannel channel, ManagedSelector selector, SelectionKey key, Scheduler scheduler) {
    super(channel, selector, key, scheduler);
  }

  void readOnSelector() {
    inline = true;
  }

  public void beginRequest() {
    inRequest = true;
  }

  public void endRequest() {
    awaitsRequestSince = System.nanoTime();
    inRequest = false;
  }

  /** Whether it carries neither a WebSocket nor a request whose headers are complete. */
  public boolean awaitsRequest() {
    return !inline && !inRequest;
  }

  public long awaitsRequestSince() {
    return awaitsRequestSince;
  }

  /**
   * A read that leaves room in the buffer has emptied the socket, so the read with which Jetty
   * would confirm that is skipped. The selector reports whatever has arrived since.
   *
   * <p>The socket also seems empty after a few full reads. Otherwise a client that never stops
   * sending would keep the selector from everyone else.
   */
  @Override
  public int fill(ByteBuffer buffer) throws IOException {
    if (reads == READS_PER_TURN) {
      reads = 0;
      return 0;
    }
    int filled = super.fill(buffer);
    if (inline && filled > 0) {
      reads = buffer.limit() < buffer.capacity() ? READS_PER_TURN : reads + 1;
    }
    return filled;
  }

  @Override
  public void fillInterested(Callback callback) {
    // A connection always passes the same callback, so it is wrapped once.
    if (inline && !callback.equals(wrapped)) {
      wrapped = callback;
      wrapper =
          Callback.from(
              Invocable.InvocationType.NON_BLOCKING, callback::succeeded, callback::failed);
    }
    super.fillInterested(inline ? wrapper : callback);
  }
}
