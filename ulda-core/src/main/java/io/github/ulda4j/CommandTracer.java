package io.github.ulda4j;

import org.jspecify.annotations.Nullable;

/**
 * Follows each command from its arrival to its reply, for a tracing library. {@code
 * UldaObservations} is the one for Micrometer and OpenTelemetry.
 *
 * <p>Methods are called from many threads, network threads among them, and must not block. An
 * exception is logged and harms nothing. No argument holds anything that a client chose.
 */
@FunctionalInterface
public interface CommandTracer {
  /**
   * Begins the trace of a command that has arrived, or returns null to leave the command out.
   *
   * @param command as in {@link ServerObserver#commandFinished}
   * @param connectionId as in {@link Access#connectionId}
   */
  @Nullable Trace start(String command, String connectionId);

  /** One command. Its methods are called one after another, but on different threads. */
  interface Trace {
    /** Makes this the thread's current trace while a plugin runs, and returns what undoes that. */
    AutoCloseable enter();

    /** Ends the trace, once the reply has been queued. */
    void end(Result result);
  }

  /** How a command ended. It may gain methods, so do not implement it. */
  interface Result {
    /** Returns {@code ok}, {@code unknown} or an {@linkplain ErrorCode#wireName() error code}. */
    String outcome();

    /** Returns why it was refused, if it was. */
    @Nullable RefusalReason reason();

    /** Returns the limit that refused it, if one did. */
    @Nullable Limit limit();

    /** Returns how long it waited for storage, in the queue for a call and in the call. */
    long storageNanos();

    /** Returns how long the host's plugins ran for it. */
    long pluginNanos();
  }
}
