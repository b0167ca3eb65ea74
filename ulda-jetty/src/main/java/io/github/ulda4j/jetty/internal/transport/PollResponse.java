package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Action;
import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import io.github.ulda4j.jetty.internal.codec.PollingEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.IteratingCallback;
import org.jspecify.annotations.Nullable;

/** Writes frames as the answer to one GET, through a single small buffer. */
final class PollResponse extends IteratingCallback {
  private static final int MIN_BUFFER_BYTES = 64;
  private static final int MAX_BUFFER_BYTES = 8 * 1024;

  private final AtomicLong buffersWritten;
  private final Callback written;

  /** Emptied by whoever completes the exchange, so that a finished response keeps nothing alive. */
  private final AtomicReference<@Nullable Exchange> open;

  private @Nullable PollingEncoder body;
  private @Nullable ByteBuffer buffer;

  PollResponse(
      Exchange exchange, List<EngineFrame> frames, AtomicLong buffersWritten, Callback written) {
    this.buffersWritten = buffersWritten;
    this.open = new AtomicReference<>(exchange);
    this.body = new PollingEncoder(frames);
    this.written = written;
  }

  /** Gives up on a client that does not read. */
  void cancel() {
    complete(new EofException("the connection was closed"));
  }

  @Override
  protected Action process() throws IOException {
    Exchange exchange = open.get();
    PollingEncoder encoder = requireNonNull(body);
    if (encoder.isDone()) {
      return Action.SUCCEEDED;
    }
    if (exchange == null) {
      throw new EofException("the connection was closed");
    }
    if (buffer == null) {
      long length = encoder.length();
      exchange.begin(length);
      int capacity = (int) Math.min(length + MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);
      // Not from Jetty's pool, whose acquire method has another signature in 12.0.
      buffer = ByteBuffer.allocate(capacity);
    }
    ByteBuffer bytes = buffer.clear();
    encoder.fill(bytes);
    buffersWritten.incrementAndGet();
    exchange.response().write(encoder.isDone(), bytes.flip(), this);
    return Action.SCHEDULED;
  }

  @Override
  protected void onCompleteSuccess() {
    release();
    complete(null);
    written.succeeded();
  }

  @Override
  protected void onCompleteFailure(Throwable cause) {
    release();
    complete(new EofException(cause));
    written.failed(cause);
  }

  @Override
  public InvocationType getInvocationType() {
    return InvocationType.NON_BLOCKING;
  }

  private void complete(@Nullable Throwable failure) {
    Exchange exchange = open.getAndSet(null);
    if (exchange != null && failure == null) {
      exchange.callback().succeeded();
    } else if (exchange != null) {
      exchange.callback().failed(failure);
    }
  }

  private void release() {
    body = null;
    buffer = null;
  }
}
