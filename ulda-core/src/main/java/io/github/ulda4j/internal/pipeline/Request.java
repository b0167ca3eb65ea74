package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Access;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.SharedCharge;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Session;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a command came from, and the one answer that it gets. */
public final class Request {
  final PipelineContext context;
  public final Session session;
  public final long arrivedAt;

  private final long ackId;
  private final Command command;

  /** Null unless the host traces this command. */
  private final @Nullable Tracing tracing;

  private @Nullable Supplier<Access> audited;

  /** Call it without the lock, since it may call the host's tracer. */
  public Request(PipelineContext context, Session session, long ackId, Command command) {
    this.context = context;
    this.session = session;
    this.arrivedAt = context.lock.now();
    this.ackId = ackId;
    this.command = command;
    this.tracing = Tracing.start(context, session, command.name());
  }

  /** Has the outcome reported to the audit listener, with what this gives by then. */
  public void auditAs(Supplier<Access> access) {
    audited = access;
  }

  /**
   * Runs a plugin on a plugin thread, in the host's context and trace, and then one of the two
   * steps.
   */
  <T> void askPlugin(Callable<T> plugin, Consumer<T> onResult, Consumer<Throwable> onFailure) {
    Callable<T> call = session.onBehalf(plugin);
    context.lock.offload(
        context.pluginsFor(session),
        tracing == null ? call : tracing.around(call),
        onResult,
        onFailure);
  }

  void awaitsStorage() {
    if (tracing != null) {
      tracing.awaitsStorage();
    }
  }

  /** Notes that whatever the command was waiting for has come. */
  void resumed() {
    if (tracing != null) {
      tracing.resumed();
    }
  }

  public void answer(Reply reply) {
    send(reply);
    finished("ok", null);
  }

  public void refuse(Refusal refusal) {
    session.diagnostics().commandRefused(command.name(), session.owner(), refusal);
    if (audited == null) {
      audited = () -> session.access(RequestedAccess.entriesOf(command), false);
    }
    send(new Reply.Refused(refusal.code()));
    finished(refusal.code().wireName(), refusal);
  }

  /** Gives no answer. The closed connection tells the client that the outcome is unknown. */
  void abandon(CloseReason reason) {
    session.closeAfterOutput(reason);
    finished("unknown", null);
  }

  private void send(Reply reply) {
    long footprint = reply.footprint();
    SharedCharge charge = new SharedCharge(context.budgets.get(Limit.OUTBOUND_BYTES), footprint);
    session.send(new Message(new Message.Ack(ackId, reply), footprint, charge));
  }

  private void finished(String outcome, @Nullable Refusal refusal) {
    session.login().countCommand(-1);
    context.diagnostics.commandFinished(command.name(), outcome, arrivedAt);
    if (audited != null) {
      context.audit.commandFinished(session, command.name(), audited, outcome, refusal);
    }
    if (tracing != null) {
      tracing.end(outcome, refusal);
    }
  }
}
