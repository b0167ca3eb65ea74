package io.github.ulda4j.internal.session;

/** Bytes that one connection holds of a shared budget until its client makes progress. */
public interface Backlog {
  /** A backlog's deadline is renewed only by this much progress, so that a trickle runs out. */
  int STRIDE_BYTES = 128 * 1024;

  boolean isEmpty();

  long bytes();

  /** When it last moved, or last stopped being empty. */
  long progressedAt();

  /**
   * Whether it holds bytes, and has neither been empty nor made a stride since before that time.
   */
  boolean laggingSince(long time);
}
