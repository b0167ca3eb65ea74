package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Adds up where one command's time goes, and reports it to the host's {@link CommandTracer}. The
 * tracer is never called under the lock, and nothing that it throws reaches the command.
 *
 * <p>A command does one thing at a time and takes the lock in between, so this needs no lock of its
 * own.
 */
final class Tracing {
  private static final String TRACER = "The CommandTracer";

  private record Result(
      String outcome,
      @Nullable RefusalReason reason,
      @Nullable Limit limit,
      long storageNanos,
      long pluginNanos)
      implements CommandTracer.Result {}

  private final PipelineLock lock;
  private final Session session;
  private final CommandTracer.Trace trace;

  private boolean awaitingStorage;
  private long storageAskedAt;
  private long storageNanos;
  private long pluginNanos;

  private Tracing(PipelineLock lock, Session session, CommandTracer.Trace trace) {
    this.lock = lock;
    this.session = session;
    this.trace = trace;
  }

  /** Returns null unless the host wants to trace the command. */
  static @Nullable Tracing start(PipelineContext context, Session session, String command) {
    CommandTracer tracer = context.settings.tracer();
    try {
      CommandTracer.Trace trace = tracer == null ? null : tracer.start(command, session.id());
      return trace == null ? null : new Tracing(context.lock, session, trace);
    } catch (Throwable failure) {
      session.diagnostics().failed(TRACER, failure);
      return null;
    }
  }

  /** Returns a call that runs the plugin inside the trace, and counts its time. */
  <T> Callable<T> around(Callable<T> plugin) {
    return () -> {
      AutoCloseable scope = enter();
      long start = lock.now();
      try {
        return plugin.call();
      } finally {
        pluginNanos += lock.now() - start;
        contain(scope);
      }
    };
  }

  void awaitsStorage() {
    awaitingStorage = true;
    storageAskedAt = lock.now();
  }

  void resumed() {
    if (awaitingStorage) {
      awaitingStorage = false;
      storageNanos += lock.now() - storageAskedAt;
    }
  }

  void end(String outcome, @Nullable Refusal refusal) {
    Result result =
        refusal == null
            ? new Result(outcome, null, null, storageNanos, pluginNanos)
            : new Result(outcome, refusal.reason(), refusal.limit(), storageNanos, pluginNanos);
    lock.afterUnlock(() -> contain(() -> trace.end(result)));
  }

  private AutoCloseable enter() {
    try {
      return trace.enter();
    } catch (Throwable failure) {
      session.diagnostics().failed(TRACER, failure);
      return () -> {};
    }
  }

  private void contain(AutoCloseable tracersWork) {
    try {
      tracersWork.close();
    } catch (Throwable failure) {
      session.diagnostics().failed(TRACER, failure);
    }
  }
}
