package io.github.ulda4j.internal.pipeline;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Holdings;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.session.Sessions;
import io.github.ulda4j.internal.session.Shares;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Admits operations against the shared budgets, and holds them back while one is full.
 *
 * <p>A connection is not read while its command is held, so it has at most one in the line, and its
 * commands stay in order. The line is served in the order of arrival. A command of someone who
 * holds less than a share goes ahead of it, unless one in the line names the same resource. Those
 * that have gone ahead use no more than the kept part of each budget, so the line always moves.
 */
final class AdmissionControl {
  /** Output is written without the lock, so nothing tells the line that there is room for more. */
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(10);

  /** Until there is a line, one large read does not make the next ones count as large. */
  private static final long USUAL_BYTES = 4096;

  private final PipelineContext context;
  private final PipelineLock lock;
  private final Sessions sessions;
  private final Shares[] budgets;
  private final long maxWaitNanos;
  private final Runnable onFinished;
  private final Map<Session, Operation> line = new LinkedHashMap<>();
  private final Holdings ahead = new Holdings();

  /** How many in the line name each resource. A command's input bytes pay for its entries. */
  private Map<Long, Integer> awaited = new HashMap<>();

  private PipelineLock.@Nullable Alarm retry;
  private int unfinished;
  private long latestBytesPerResource;

  AdmissionControl(PipelineContext context, Sessions sessions, Runnable onFinished) {
    this.context = context;
    this.lock = context.lock;
    this.sessions = sessions;
    this.onFinished = onFinished;
    maxWaitNanos = context.settings.nanos(Timeout.OVERLOAD_WAIT);
    budgets =
        new Shares[] {
          new Shares(context.budgets, Limit.PENDING_COMMANDS),
          new Shares(context.budgets, Limit.INGRESS_BYTES),
          new Shares(context.budgets, Limit.QUEUE_SLOTS)
        };
  }

  /** Admits the operation, now or later. It is refused here only if it can never fit. */
  void submit(Operation operation) throws Refusal {
    assert lock.isHeld();
    Limit full = obstacle(operation);
    if (full == null && line.isEmpty()) {
      admit(operation);
    } else if (full == null && mayGoAhead(operation)) {
      operation.wentAhead = true;
      admit(operation);
    } else {
      hold(operation, full);
    }
    unfinished++;
  }

  /**
   * Releases an operation, and admits the next with what it had. The next must not stand in the
   * line, since the commands that fill the budgets may be waiting for heap that it holds.
   */
  void replace(Operation operation, Operation next) throws Refusal {
    unfinished++;
    operation.release();
    next.wentAhead = operation.wentAhead;
    admit(next);
  }

  boolean isIdle() {
    return unfinished == 0;
  }

  /** Refuses the command that is held for a session which has ended. */
  void drop(Session session) {
    Operation operation = line.get(session);
    if (operation != null) {
      turnAway(operation, Refusal.of(ErrorCode.NOT_READY));
      lock.run(this::serve);
    }
  }

  /** Notes that an operation is about to read that many bytes, which a read will then send. */
  void willRead(Operation operation, long bytes) {
    if (operation.replyBytes() > 0) {
      latestBytesPerResource = bytes / operation.ids.length;
      expectReply(operation, bytes);
    }
  }

  /** Gives back what an operation was admitted with, if it was. */
  void finished(Operation operation) {
    if (operation.isQueued()) {
      count(operation, -1);
      expectReply(operation, 0);
      operation.session.flow().commandFinished(operation.ingressBytes(), operation.replyBytes());
      if (!line.isEmpty()) {
        lock.run(this::serve);
      }
    }
    unfinished--;
    onFinished.run();
  }

  /** Returns a budget that has no room for the operation now, or null if all have. */
  private @Nullable Limit obstacle(Operation operation) {
    for (Shares shares : budgets) {
      if (!shares.admits(operation.session, need(operation, shares))) {
        return shares.budget().name();
      }
    }
    return operation.replyBytes() == 0 || sessions.replyRoom().admits(operation.session)
        ? null
        : Limit.OUTBOUND_BYTES;
  }

  private boolean mayGoAhead(Operation operation) {
    for (Shares shares : budgets) {
      long taken = ahead.of(shares.budget().name());
      if (!shares.admitsAhead(operation.session, need(operation, shares), taken)) {
        return false;
      }
    }
    return operation.named().noneMatch(awaited::containsKey);
  }

  private static long need(Operation operation, Shares shares) {
    return switch (shares.budget().name()) {
      case INGRESS_BYTES -> operation.ingressBytes();
      case QUEUE_SLOTS -> operation.slots();
      default -> 1;
    };
  }

  private void admit(Operation operation) throws Refusal {
    operation.joinQueues();
    count(operation, 1);
    operation.session.flow().commandAccepted(operation.ingressBytes(), operation.replyBytes());
    // Only storage knows a read's size, and by then the whole line would have been let in.
    long guess =
        line.isEmpty() ? Math.min(latestBytesPerResource, USUAL_BYTES) : latestBytesPerResource;
    expectReply(operation, guess * operation.ids.length);
  }

  private void count(Operation operation, int sign) {
    for (Shares shares : budgets) {
      Limit limit = shares.budget().name();
      long amount = sign * need(operation, shares);
      operation.session.hold(limit, amount);
      if (operation.wentAhead) {
        ahead.add(limit, amount);
      }
      // The operation's ticket pays for its slots.
      if (limit != Limit.QUEUE_SLOTS) {
        shares.budget().charge(amount);
      }
    }
  }

  private void expectReply(Operation operation, long bytes) {
    long expected = Math.min(bytes, operation.replyBytes());
    sessions.replyRoom().expect(operation.session, expected - operation.expectedReplyBytes);
    operation.expectedReplyBytes = expected;
  }

  private void hold(Operation operation, @Nullable Limit full) throws Refusal {
    for (Shares shares : budgets) {
      if (need(operation, shares) > shares.budget().limit()) {
        throw Refusal.over(shares.budget().name());
      }
    }
    if (full != null) {
      context.diagnostics.slowed("a command", full);
    }
    assert !line.containsKey(operation.session);
    operation.heldSince = lock.now();
    line.put(operation.session, operation);
    countHeld(operation, 1);
    if (retry == null) {
      retryLater();
    }
  }

  private void serve() {
    while (!line.isEmpty()) {
      Operation first = line.values().iterator().next();
      Limit full = obstacle(first);
      if (full == null) {
        admitHeld(first);
      } else if (lock.now() - first.heldSince >= maxWaitNanos) {
        turnAway(first, Refusal.heldInVain(full));
      } else {
        return;
      }
    }
  }

  private void admitHeld(Operation operation) {
    try {
      admit(operation);
      leaveLine(operation);
    } catch (Refusal refusal) {
      turnAway(operation, refusal);
    }
  }

  private void turnAway(Operation operation, Refusal refusal) {
    leaveLine(operation);
    lock.run(() -> operation.resume(() -> operation.refuse(refusal)));
  }

  private void leaveLine(Operation operation) {
    line.remove(operation.session);
    countHeld(operation, -1);
    if (line.isEmpty() && retry != null) {
      retry.cancel();
      retry = null;
      // A map keeps its largest capacity.
      awaited = new HashMap<>();
    }
  }

  private void countHeld(Operation operation, int sign) {
    for (long id : operation.ids) {
      if (id != Entry.NEW) {
        awaited.merge(id, sign, (count, change) -> count + change == 0 ? null : count + change);
      }
    }
    sessions.intake().hold(operation.session, sign * operation.ingressBytes());
    operation.session.flow().setAwaitingAdmission(sign > 0);
  }

  private void retryLater() {
    retry =
        lock.after(
            RETRY_NANOS,
            () -> {
              retryLater();
              serve();
            });
  }
}
