package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.jetty.internal.codec.PollingDecoder;
import io.github.ulda4j.jetty.internal.codec.Violation;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.IteratingCallback;
import org.jspecify.annotations.Nullable;

/**
 * Feeds one POST to the assembler as its bytes arrive. While the connection is paused the rest
 * stays unread and the request unanswered, which is what slows a polling client down.
 */
final class PollingPost extends IteratingCallback {
  private final Connection connection;
  private final PollingTransport transport;
  private final Exchange exchange;
  private final PollingDecoder decoder;

  /** Kept apart, because the request may be finished and recycled while it is being resumed. */
  private final Executor executor;

  private final long maxBytes;
  private final long statedLength;

  /** Pauses minus resumptions. A resumption may arrive before its pause is counted. */
  private final AtomicInteger pauses = new AtomicInteger();

  private volatile boolean demanding;
  private Content.@Nullable Chunk chunk;
  private long bytes;
  private boolean ended;

  PollingPost(Connection connection, PollingTransport transport, Exchange exchange) {
    this.connection = connection;
    this.transport = transport;
    this.exchange = exchange;
    this.executor = exchange.request().getConnectionMetaData().getConnector().getExecutor();
    this.decoder = new PollingDecoder(connection::receive);
    this.statedLength = exchange.request().getLength();
    long stated = connection.services().settings().limit(Limit.POLLING_BODY_BYTES);
    // The JavaScript client fills a body by counting Base64 as 1.33 times its bytes, a little too
    // few.
    this.maxBytes = stated + stated / 100;
  }

  /** Whether a slow link could need longer for this body than a client waits for a ping. */
  boolean isLong() {
    return statedLength > ProtocolLimits.MAX_ATTACHMENT;
  }

  void resume() {
    pauses.decrementAndGet();
    executor.execute(this::iterate);
  }

  @Override
  protected Action process() throws Violation, IOException {
    Request request = exchange.request();
    while (!connection.session().isClosed()) {
      if (pauses.get() > 0 || demanding) {
        return Action.IDLE;
      } else if (ended) {
        return Action.SUCCEEDED;
      } else if (chunk == null) {
        read(request);
      } else if (chunk.hasRemaining()) {
        pauseUnless(decoder.accept(chunk.getByteBuffer()));
      } else {
        ended = chunk.isLast();
        releaseChunk();
        pauseUnless(!ended || decoder.finish());
      }
    }
    if (ended && pauses.get() == 0) {
      return Action.SUCCEEDED;
    }
    throw new EofException("the connection was closed");
  }

  private void read(Request request) throws Violation, IOException {
    checkLength(statedLength);
    chunk = request.read();
    if (chunk == null) {
      demanding = true;
      request.demand(
          () -> {
            demanding = false;
            iterate();
          });
    } else if (Content.Chunk.isFailure(chunk)) {
      throw new Violation("a polling body that broke off or stalled");
    } else {
      bytes += chunk.remaining();
      checkLength(bytes);
    }
  }

  private void checkLength(long length) throws Violation {
    if (length > maxBytes) {
      throw new Violation(CloseReason.BODY_TOO_LARGE);
    }
  }

  private void pauseUnless(boolean readOn) {
    if (!readOn) {
      pauses.incrementAndGet();
    }
  }

  @Override
  protected void onCompleteSuccess() {
    connection.onBodyEnd();
    transport.endPost();
    exchange.reply(200, "ok");
  }

  @Override
  protected void onCompleteFailure(Throwable cause) {
    releaseChunk();
    if (cause instanceof Violation violation) {
      connection.close(violation);
    } else if (!connection.session().isClosed()) {
      connection.fail(cause);
    }
    transport.endPost();
    if (demanding) {
      exchange.callback().failed(new EofException(cause));
    } else {
      boolean tooLarge =
          cause instanceof Violation violation && violation.reason() == CloseReason.BODY_TOO_LARGE;
      exchange.refuse(tooLarge ? Exchange.Problem.TOO_LARGE : Exchange.Problem.BAD_REQUEST);
    }
  }

  private void releaseChunk() {
    if (chunk != null) {
      chunk.release();
      chunk = null;
    }
  }
}
