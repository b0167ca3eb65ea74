package io.github.ulda4j.internal.session;

/** Bytes that one connection holds of a shared budget until its client makes progress. */
public interface Backlog {
  boolean isEmpty();

  long bytes();

  /** When it last moved, or last stopped being empty. */
  long progressedAt();
}
