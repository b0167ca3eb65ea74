package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.Action;
import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import io.github.ulda4j.jetty.internal.codec.PollingEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.ConnectionMetaData;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.IteratingCallback;
import org.jspecify.annotations.Nullable;

/** Writes frames as the answer to one GET, through a single small buffer. */
final class PollResponse extends IteratingCallback {
  private static final int MIN_BUFFER_BYTES = 64;
  private static final int MAX_BUFFER_BYTES = 8 * 1024;

  private final AtomicLong bytesWritten;
  private final Callback written;
  private final long stallMillis;

  /** The socket, for as long as this response has it to itself. */
  private final AtomicReference<@Nullable EndPoint> socket = new AtomicReference<>();

  // All three are emptied at the end, so that a finished response keeps nothing alive.
  private volatile @Nullable PollingEncoder body;
  private @Nullable Exchange exchange;
  private @Nullable ByteBuffer buffer;

  PollResponse(
      Exchange exchange,
      List<EngineFrame> frames,
      long stallNanos,
      AtomicLong bytesWritten,
      Callback written) {
    this.exchange = exchange;
    this.body = new PollingEncoder(frames);
    this.bytesWritten = bytesWritten;
    this.written = written;
    this.stallMillis = NANOSECONDS.toMillis(stallNanos);
    ConnectionMetaData carrier = exchange.request().getConnectionMetaData();
    if (carrier.getHttpVersion().getVersion() <= HttpVersion.HTTP_1_1.getVersion()) {
      socket.set(carrier.getConnection().getEndPoint());
    }
  }

  /**
   * Raises the socket's idle timeout. A slow client reads from the buffers on its way for a long
   * time, and Jetty would meanwhile fail the write, or close the socket that the next poll needs.
   */
  private void allowStall() {
    EndPoint own = socket.get();
    if (own != null && own.getIdleTimeout() > 0 && own.getIdleTimeout() < stallMillis) {
      own.setIdleTimeout(stallMillis);
    }
  }

  /**
   * Gives up on a client that does not read. Failing the exchange would race with the write inside
   * Jetty, so the write is made to fail: by closing its socket, or on HTTP/2 by Jetty's idle
   * timeout.
   */
  void cancel() {
    body = null;
    EndPoint own = socket.getAndSet(null);
    if (own != null) {
      own.close();
    }
  }

  @Override
  protected Action process() throws IOException {
    PollingEncoder encoder = body;
    if (encoder == null) {
      throw new EofException("the connection was closed");
    }
    if (encoder.isDone()) {
      return Action.SUCCEEDED;
    }
    Exchange open = requireNonNull(exchange);
    if (buffer == null) {
      long length = encoder.length();
      open.begin(length);
      if (length > MAX_BUFFER_BYTES) {
        allowStall();
      }
      // Not from Jetty's pool, whose acquire method has another signature in 12.0.
      buffer = ByteBuffer.allocate((int) Math.min(length + MIN_BUFFER_BYTES, MAX_BUFFER_BYTES));
    }
    ByteBuffer bytes = buffer.clear();
    encoder.fill(bytes);
    bytesWritten.addAndGet(bytes.position());
    open.response().write(encoder.isDone(), bytes.flip(), this);
    return Action.SCHEDULED;
  }

  @Override
  protected void onCompleteSuccess() {
    release().succeeded();
    written.succeeded();
  }

  @Override
  protected void onCompleteFailure(Throwable cause) {
    release().failed(new EofException(cause));
    written.failed(cause);
  }

  @Override
  public InvocationType getInvocationType() {
    return InvocationType.NON_BLOCKING;
  }

  /** Returns the callback that completes the exchange. */
  private Callback release() {
    Callback completion = requireNonNull(exchange).callback();
    socket.set(null);
    body = null;
    exchange = null;
    buffer = null;
    return completion;
  }
}
