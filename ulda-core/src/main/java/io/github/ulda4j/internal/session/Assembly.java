package io.github.ulda4j.internal.session;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.Environment;

/**
 * The bytes of one connection's half-received packet, or of its command that is held back. The
 * transport calls it from any thread.
 */
public final class Assembly implements Backlog {
  private final Environment clock;
  private final Budget budget;
  private final Runnable onOverdrawn;

  @GuardedBy("this")
  private long bytes;

  @GuardedBy("this")
  private long heldBytes;

  @GuardedBy("this")
  private boolean paused;

  @GuardedBy("this")
  private long strideBeganAt;

  @GuardedBy("this")
  private long bytesBeforeStride;

  @GuardedBy("this")
  private long progressedAt;

  @GuardedBy("this")
  private boolean awaitsRequest;

  @GuardedBy("this")
  private boolean discarded;

  Assembly(Environment clock, Budget budget, Runnable onOverdrawn) {
    this.clock = clock;
    this.budget = budget;
    this.onOverdrawn = onOverdrawn;
  }

  /**
   * Counts bytes that arrived, or with a negative amount those that a joined frame no longer needs.
   * If the budget runs out, connections are closed to make room, and this one may be among them.
   */
  public void charge(long amount) {
    synchronized (this) {
      if (discarded) {
        return;
      }
      progressedAt = clock.nanoTime();
      if (bytes == 0 || bytes + amount - bytesBeforeStride >= STRIDE_BYTES) {
        strideBeganAt = progressedAt;
        bytesBeforeStride = bytes + amount;
        awaitsRequest = false;
      }
      bytes += amount;

      budget.charge(amount);
    }
    checkBudget();
  }

  /** Counts a command that is held back, or with a negative amount one that no longer is. */
  void chargeWhole(long amount) {
    synchronized (this) {
      if (discarded) {
        return;
      }
      heldBytes += amount;
      budget.charge(amount);
    }
    checkBudget();
  }

  private void checkBudget() {
    if (budget.isOverdrawn()) {
      onOverdrawn.run();
    }
  }

  /** Notes that the packet's next stride will come in another HTTP request. */
  public synchronized void awaitRequest() {
    awaitsRequest = true;
  }

  public synchronized boolean awaitsRequest() {
    return awaitsRequest;
  }

  /** The packet is whole. */
  public synchronized void finish() {
    if (bytes != 0) {
      budget.charge(-bytes);
      bytes = 0;
    }
  }

  /**
   * Returns the bytes of the half-received packet, without those of a command that is held back.
   */
  synchronized long packetBytes() {
    return bytes;
  }

  /** The time for which the server does not read the packet is not held against its client. */
  synchronized void setPaused(boolean paused) {
    this.paused = paused;
    progressedAt = clock.nanoTime();
    strideBeganAt = progressedAt;
  }

  synchronized boolean isPaused() {
    return paused;
  }

  @Override
  public synchronized boolean laggingSince(long time) {
    return bytes != 0 && !paused && strideBeganAt - time < 0;
  }

  @Override
  public synchronized boolean isEmpty() {
    return bytes() == 0;
  }

  @Override
  public synchronized long bytes() {
    return bytes + heldBytes;
  }

  @Override
  public synchronized long progressedAt() {
    return paused || heldBytes != 0 ? clock.nanoTime() : progressedAt;
  }

  synchronized void discard() {
    discarded = true;
    bytes += heldBytes;
    heldBytes = 0;
    finish();
  }
}
