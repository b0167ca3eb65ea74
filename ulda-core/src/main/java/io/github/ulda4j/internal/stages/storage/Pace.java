package io.github.ulda4j.internal.stages.storage;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * How many groups of one kind may be in flight, and when the next may leave.
 *
 * <p>Two keep a near database busy. A call costs as much as dozens of its members, so the second
 * group waits until it is half as large as the first. If the first is small, the second must be
 * just as large. A far database is mostly waited for, so it gets more, evenly spaced. Distance is
 * judged by the quickest recent call, because the others also measure how busy the processors are,
 * and more calls would only make that worse. If no group has left for a while, one always may, and
 * a call that is long overdue no longer counts, so that a stuck call holds up only its own members.
 */
final class Pace {
  static final long STALL_NANOS = MILLISECONDS.toNanos(10);

  /** Closer calls would cost more work than they save waiting. */
  private static final long LEAST_SPACING_NANOS = MICROSECONDS.toNanos(500);

  private static final int SMALL_GROUP = 24;
  private static final int CALLS_PER_WINDOW = 32;

  private final int maxInFlight;

  /** When the calls that count as in flight left, oldest first. */
  private final Deque<Long> departures = new ArrayDeque<>();

  private int lastSize;
  private long lastLeftAt;
  private long latency;
  private long quickestInWindow = Long.MAX_VALUE;
  private int callsInWindow = CALLS_PER_WINDOW - 1;

  Pace(int maxInFlight) {
    this.maxInFlight = maxInFlight;
  }

  /** Returns how long a group of that size must wait, unless a call ends first. */
  long delay(long now, int size) {
    while (!departures.isEmpty() && now - departures.getFirst() > STALL_NANOS + 2 * latency) {
      departures.removeFirst();
    }
    int inFlight = departures.size();
    if (inFlight == 0 || (inFlight == 1 && size >= leastBeside(lastSize))) {
      return 0;
    }
    long spacing = Math.max(LEAST_SPACING_NANOS, latency / maxInFlight);
    long pause = (inFlight + 1) * spacing <= latency ? Math.min(spacing, STALL_NANOS) : STALL_NANOS;
    return Math.max(0, pause - (now - lastLeftAt));
  }

  private static int leastBeside(int first) {
    return Math.max(first / 2, Math.min(first, SMALL_GROUP));
  }

  void left(long now, int size) {
    lastSize = size;
    departures.add(now);
    lastLeftAt = now;
  }

  void ended(long leftAt, long tookNanos) {
    departures.remove(leftAt);
    quickestInWindow = Math.min(quickestInWindow, tookNanos);
    latency = Math.min(latency, tookNanos);
    if (++callsInWindow == CALLS_PER_WINDOW) {
      latency = quickestInWindow;
      quickestInWindow = Long.MAX_VALUE;
      callsInWindow = 0;
    }
  }
}
