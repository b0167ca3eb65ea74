package io.github.ulda4j.internal.session;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.settings.Settings;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Everything that waits to be written to one connection, in order. The pipeline adds; the transport
 * takes, from any thread. A message stays charged until the transport reports it written.
 *
 * <p>A message may be added as held. The transport then gets neither it nor any later one until the
 * {@link OutputGate} releases them.
 */
public final class Outbox implements Backlog {

  /**
   * A queue keeps its largest capacity, so one that grew past this is replaced once it is empty.
   */
  private static final int KEPT_CAPACITY = 256;

  private final Environment clock;
  private final Budget budget;
  private final Runnable onWritten;
  private final long maxBytes;
  private final long maxMessages;

  @GuardedBy("this")
  private Queue<Message> waiting = new ArrayDeque<>(2);

  @GuardedBy("this")
  private Queue<Message> held = new ArrayDeque<>(0);

  @GuardedBy("this")
  private Queue<Message> taken = new ArrayDeque<>(2);

  @GuardedBy("this")
  private boolean grown;

  @GuardedBy("this")
  private long bytes;

  @GuardedBy("this")
  private long progressedAt;

  @GuardedBy("this")
  private long strideBeganAt;

  @GuardedBy("this")
  private long bytesInStride;

  /** What adding a message calls for. */
  enum Added {
    NOTHING,
    FLUSH,
    FIRST_HELD,
    OVERFLOW
  }

  Outbox(Environment clock, Budget budget, Settings settings, Runnable onWritten) {
    this.onWritten = onWritten;
    this.clock = clock;
    this.budget = budget;
    this.maxBytes = settings.limit(Limit.CONNECTION_OUTBOUND_BYTES);
    this.maxMessages = settings.limit(Limit.CONNECTION_OUTBOUND_MESSAGES);
  }

  /** Returns the next message to write, if there is one. */
  public synchronized @Nullable Message take() {
    Message message = waiting.poll();
    if (message != null) {
      taken.add(message);
    }
    return message;
  }

  public synchronized boolean hasWaiting() {
    return !waiting.isEmpty();
  }

  /** Whether messages are waiting for the host's consent. */
  public synchronized boolean isHolding() {
    return !held.isEmpty();
  }

  /** Returns the held messages, oldest first. */
  public synchronized List<Message> held() {
    return List.copyOf(held);
  }

  /**
   * Gives that many held messages to the transport, and returns whether more are held.
   *
   * @param onlyReplies whether to drop the notifications among them
   */
  synchronized boolean release(int count, boolean onlyReplies) {
    if (waiting.isEmpty() && taken.isEmpty()) {
      // The client is not to blame for the time that the host took.
      restartClock();
    }
    for (int i = 0; i < count; i++) {
      Message message = held.remove();
      if (onlyReplies && message.isNotification()) {
        free(message);
      } else {
        waiting.add(message);
      }
    }
    return !held.isEmpty();
  }

  synchronized void discardHeld() {
    while (!held.isEmpty()) {
      free(held.remove());
    }
  }

  /** Reports a finished write, which completed that many of the taken messages, perhaps none. */
  public void written(int messages) {
    synchronized (this) {
      for (int i = 0; i < messages && !taken.isEmpty(); i++) {
        free(taken.remove());
      }
      progressedAt = clock.nanoTime();
      if (grown && isEmpty()) {
        grown = false;
        waiting = new ArrayDeque<>(2);
        held = new ArrayDeque<>(0);
        taken = new ArrayDeque<>(2);
      }
    }
    onWritten.run();
  }

  /** Reports that the client has accepted that many more bytes, also in the middle of a write. */
  public synchronized void accepted(long count) {
    progressedAt = clock.nanoTime();
    bytesInStride += count;
    if (bytesInStride >= STRIDE_BYTES) {
      restartClock();
    }
  }

  @Override
  public synchronized boolean laggingSince(long time) {
    return !isEmpty() && strideBeganAt - time < 0;
  }

  @Override
  public synchronized boolean isEmpty() {
    return size() == 0;
  }

  @Override
  public synchronized long bytes() {
    return bytes;
  }

  @Override
  public synchronized long progressedAt() {
    return progressedAt;
  }

  /**
   * Returns whether the queued and the coming output, multiplied by the factor, would pass half of
   * this connection's limit of bytes or of messages.
   */
  synchronized boolean isCrowded(long comingMessages, long comingBytes, long factor) {
    return factor * (bytes + comingBytes) > maxBytes / 2
        || factor * (size() + comingMessages) > maxMessages / 2;
  }

  synchronized Added add(Message message, boolean hold) {
    if (message.footprint > maxBytes - bytes || size() >= maxMessages) {
      return Added.OVERFLOW;
    }
    if (isEmpty()) {
      restartClock();
    }
    bytes += message.footprint;
    message.charge.hold();
    budget.charge(HeapCost.QUEUE_PLACE);
    grown |= size() >= KEPT_CAPACITY;
    if (hold || !held.isEmpty()) {
      held.add(message);
      return held.size() == 1 ? Added.FIRST_HELD : Added.NOTHING;
    }
    waiting.add(message);
    return waiting.size() == 1 ? Added.FLUSH : Added.NOTHING;
  }

  /** Counts the time without progress from now. */
  synchronized void restartClock() {
    progressedAt = clock.nanoTime();
    strideBeganAt = progressedAt;
    bytesInStride = 0;
  }

  synchronized void discard() {
    discardHeld();
    taken.addAll(waiting);
    waiting.clear();
    while (!taken.isEmpty()) {
      free(taken.remove());
    }
  }

  @GuardedBy("this")
  private int size() {
    return held.size() + waiting.size() + taken.size();
  }

  @GuardedBy("this")
  private void free(Message message) {
    bytes -= message.footprint;
    message.charge.release();
    budget.charge(-HeapCost.QUEUE_PLACE);
  }
}
