package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Access;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.SharedCharge;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Session;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a command came from, and the one answer that it gets. */
public final class Request {
  final PipelineContext context;
  public final Session session;
  public final long arrivedAt;
  private final long ackId;
  private final String name;
  private @Nullable Supplier<Access> audited;

  public Request(PipelineContext context, Session session, long ackId, String name) {
    this.context = context;
    this.session = session;
    this.arrivedAt = context.lock.now();
    this.ackId = ackId;
    this.name = name;
  }

  /** Has the outcome reported to the audit listener, with what this gives by then. */
  public void auditAs(Supplier<Access> access) {
    audited = access;
  }

  public void answer(Reply reply) {
    long footprint = reply.footprint();
    SharedCharge charge = new SharedCharge(context.budgets.get(Limit.OUTBOUND_BYTES), footprint);
    session.send(new Message(new Message.Ack(ackId, reply), footprint, charge));
    String outcome = reply instanceof Reply.Refused refused ? refused.code().wireName() : "ok";
    finished(outcome);
  }

  public void refuse(Refusal refusal) {
    String setting = refusal.setting();
    if (setting != null) {
      context.diagnostics.refused("command", setting);
    }
    answer(new Reply.Refused(refusal.code()));
  }

  /** Gives no answer. The closed connection tells the client that the outcome is unknown. */
  void abandon(CloseReason reason) {
    session.closeAfterOutput(reason);
    finished("unknown");
  }

  private void finished(String outcome) {
    session.login().countCommand(-1);
    context.diagnostics.commandFinished(name, outcome, arrivedAt);
    if (audited != null) {
      context.audit.commandFinished(audited, outcome);
    }
  }
}
