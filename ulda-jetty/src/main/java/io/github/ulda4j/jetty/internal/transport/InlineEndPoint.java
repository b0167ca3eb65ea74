package io.github.ulda4j.jetty.internal.transport;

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
  private volatile boolean inline;

  public InlineEndPoint(
      SocketChannel channel, ManagedSelector selector, SelectionKey key, Scheduler scheduler) {
    super(channel, selector, key, scheduler);
  }

  void readOnSelector() {
    inline = true;
  }

  @Override
  public void fillInterested(Callback callback) {
    super.fillInterested(
        inline
            ? Callback.from(
                Invocable.InvocationType.NON_BLOCKING, callback::succeeded, callback::failed)
            : callback);
  }
}
