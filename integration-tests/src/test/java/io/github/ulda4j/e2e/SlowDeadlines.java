package io.github.ulda4j.e2e;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.testkit.Transport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** For tests that must both meet a real deadline and wait it out. */
final class SlowDeadlines {
  /** Long enough to be met on a loaded machine. */
  static final int ROOMY_MILLIS = 2500;

  private SlowDeadlines() {}

  /** Plays a slow link. */
  static void pace(long millis) {
    LockSupport.parkNanos(MILLISECONDS.toNanos(millis));
  }

  /** Runs a client's part on both transports, so that they share the wait. */
  static void onBothAtOnce(Rig rig, ThrowingConsumer<Transport> part) throws Exception {
    rig.server();
    CompletableFuture<Void> webSocket = start(rig, part, Transport.WEBSOCKET);
    CompletableFuture<Void> polling = start(rig, part, Transport.POLLING);
    // One that fails may leave the other waiting for it.
    Rig.outcome(CompletableFuture.anyOf(webSocket, polling));
    Rig.outcome(CompletableFuture.allOf(webSocket, polling));
  }

  private static CompletableFuture<Void> start(
      Rig rig, ThrowingConsumer<Transport> part, Transport transport) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    rig.inBackground(
        () -> {
          try {
            part.accept(transport);
            done.complete(null);
          } catch (Throwable failure) {
            done.completeExceptionally(new AssertionError("over " + transport, failure));
          }
        });
    return done;
  }
}
