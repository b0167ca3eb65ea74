package io.github.ulda4j.internal.pipeline;

import java.util.concurrent.Phaser;

/**
 * Counts the administrator's writes that are under way. They run on the host's threads, so the
 * server has to wait for them apart from its own before it can say that it has stopped.
 */
public final class AdministrationGate {
  /** The server is one party until it stops, and each write is another. */
  private final Phaser parties = new Phaser(1);

  /** Returns false once the gate has closed. After a true, call {@link #leave}. */
  public boolean enter() {
    return parties.register() >= 0;
  }

  public void leave() {
    parties.arriveAndDeregister();
  }

  /** Waits for the writes that have entered, and runs {@code onDelay} first if there are any. */
  public void close(Runnable onDelay) {
    int phase = parties.arriveAndDeregister();
    if (!parties.isTerminated()) {
      onDelay.run();
      parties.awaitAdvance(phase);
    }
  }
}
