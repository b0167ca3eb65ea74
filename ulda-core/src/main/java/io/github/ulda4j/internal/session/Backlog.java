package io.github.ulda4j.internal.session;

import java.util.concurrent.TimeUnit;

/** Bytes that one connection holds of a shared budget until its client makes progress. */
public interface Backlog {
  /** A backlog's deadline is renewed only by this much progress, so that a trickle runs out. */
  int STRIDE_BYTES = 128 * 1024;

  /** The slowest link that is served makes a stride in less than this. */
  long STALL_NANOS = TimeUnit.SECONDS.toNanos(10);

  boolean isEmpty();

  long bytes();

  /** When it last moved, or last stopped being empty. */
  long progressedAt();

  /**
   * Whether it holds bytes, and has neither been empty nor made a stride since before that time.
   */
  boolean laggingSince(long time);

  /** Whether it moves too slowly for anyone else to wait for it. */
  default boolean isStalled(long now) {
    return laggingSince(now - STALL_NANOS);
  }
}
