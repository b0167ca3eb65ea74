package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.WaitingLine;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Holdings;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.session.Sessions;
import io.github.ulda4j.internal.session.Shares;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Admits operations against the shared budgets, and holds them back while one is full.
 *
 * <p>A connection is not read while its command is held, so it has at most one in the line, and its
 * commands stay in order. The line is served in the order of arrival. A command goes ahead of the
 * line if its client is within its share, unless a waiting command names the same resource.
 * Commands that have gone ahead use only the part of each budget that {@link Shares} keeps, so the
 * line always moves.
 */
public final class AdmissionControl {
  /**
   * A read is expected to be as large as the last one. While no command waits, at most this much is
   * expected for each resource, so that one large read does not hold the next ones back.
   */
  private static final long USUAL_BYTES = 4096;

  private final PipelineLock lock;
  private final Sessions sessions;
  private final Shares[] budgets;
  private final long maxWaitNanos;
  private final Runnable onFinished;
  private final WaitingLine<Pass> line;
  private final Map<Session, Pass> held = new HashMap<>();

  /** What the commands hold that went ahead of the line. */
  private final Holdings ahead = new Holdings();

  /** How many commands in the line name each resource. Their input bytes pay for this map. */
  private Map<Long, Integer> awaited = new HashMap<>();

  private int unfinished;
  private long latestBytesPerResource;

  public AdmissionControl(PipelineContext context, Sessions sessions, Runnable onFinished) {
    this.lock = context.lock;
    this.sessions = sessions;
    this.onFinished = onFinished;
    line =
        new WaitingLine<>(
            lock,
            context.budgets.get(Limit.PENDING_COMMANDS),
            context.budgets.get(Limit.INGRESS_BYTES),
            context.budgets.get(Limit.QUEUE_SLOTS),
            context.budgets.get(Limit.OUTBOUND_BYTES));
    sessions.replies().onImproved(line::wake);
    maxWaitNanos = context.settings.nanos(Timeout.OVERLOAD_WAIT);
    budgets =
        new Shares[] {
          new Shares(context.budgets, Limit.PENDING_COMMANDS),
          new Shares(context.budgets, Limit.INGRESS_BYTES),
          new Shares(context.budgets, Limit.QUEUE_SLOTS)
        };
  }

  Pass passFor(Operation operation) {
    return new Pass(operation);
  }

  public boolean isIdle() {
    return unfinished == 0;
  }

  /** Refuses the command that is held for a session which has ended. */
  public void drop(Session session) {
    Pass pass = held.get(session);
    if (pass != null) {
      pass.turnAway(Refusal.of(ErrorCode.NOT_READY, RefusalReason.SESSION_ENDED));
    }
  }

  /** One operation's claim on the budgets, from its arrival until it has finished. */
  final class Pass implements WaitingLine.Waiter {
    private final Operation operation;
    private final Session session;
    private final long ingressBytes;
    private final int slots;

    /** Whether it went ahead of commands that were held back. */
    private boolean wentAhead;

    private boolean admitted;

    /** What its reply is expected to take of the output. */
    private long expectedReplyBytes;

    private Pass(Operation operation) {
      this.operation = operation;
      session = operation.session;
      ingressBytes = HeapCost.MESSAGE + operation.inputBytes();
      slots = operation.slots();
    }

    /** Admits the operation, now or later. It is refused here only if it can never fit. */
    void submit() throws Refusal {
      assert lock.isHeld();
      Limit full = obstacle();
      if (full == null && line.isEmpty()) {
        admit();
      } else if (full == null && mayGoAhead()) {
        wentAhead = true;
        admit();
      } else {
        hold(full);
      }
      unfinished++;
    }

    /** Returns the pass of an operation that will {@link #replace} this one's. */
    Pass successorFor(Operation next) {
      Pass successor = new Pass(next);
      successor.wentAhead = wentAhead;
      return successor;
    }

    /**
     * Releases another operation, and admits this one with what that had. It must not stand in the
     * line, since the commands that fill the budgets may be waiting for heap that it holds.
     */
    void replace(Operation earlier) throws Refusal {
      unfinished++;
      earlier.release();
      admit();
    }

    /** Notes that the operation is about to read that many bytes, which a read will then send. */
    void willRead(long bytes) {
      if (operation.replyBytes() > 0) {
        latestBytesPerResource = bytes / operation.ids.length;
        expectReply(bytes);
      }
    }

    /** Gives back what the operation was admitted with, if it was. */
    void finished() {
      if (admitted) {
        count(-1);
        expectReply(0);
        session.flow().commandFinished(ingressBytes, operation.replyBytes());
      }
      unfinished--;
      onFinished.run();
    }

    /** Returns a budget that has no room for the operation now, or null if all have. */
    private @Nullable Limit obstacle() {
      for (Shares shares : budgets) {
        if (!shares.admits(session, need(shares))) {
          return shares.budget().name();
        }
      }
      return operation.replyBytes() == 0 || sessions.replies().admits(session)
          ? null
          : Limit.OUTBOUND_BYTES;
    }

    private boolean mayGoAhead() {
      for (Shares shares : budgets) {
        if (!shares.admitsAhead(session, need(shares), ahead.of(shares.budget().name()))) {
          return false;
        }
      }
      return operation.named().noneMatch(awaited::containsKey);
    }

    private long need(Shares shares) {
      return switch (shares.budget().name()) {
        case INGRESS_BYTES -> ingressBytes;
        case QUEUE_SLOTS -> slots;
        default -> 1;
      };
    }

    private void admit() throws Refusal {
      operation.joinQueues(slots);
      admitted = true;
      count(1);
      session.flow().commandAccepted(ingressBytes, operation.replyBytes());
      // Only storage knows a read's size, and by then the whole line would have been let in.
      long guess =
          line.isEmpty() ? Math.min(latestBytesPerResource, USUAL_BYTES) : latestBytesPerResource;
      expectReply(guess * operation.ids.length);
    }

    private void count(int sign) {
      for (Shares shares : budgets) {
        Limit limit = shares.budget().name();
        long amount = sign * need(shares);
        session.hold(limit, amount);
        if (wentAhead) {
          ahead.add(limit, amount);
        }
        // The operation's ticket pays for its slots.
        if (limit != Limit.QUEUE_SLOTS) {
          shares.budget().charge(amount);
        }
      }
    }

    private void expectReply(long bytes) {
      long expected = Math.min(bytes, operation.replyBytes());
      sessions.replies().expect(session, expected - expectedReplyBytes);
      expectedReplyBytes = expected;
    }

    private void hold(@Nullable Limit full) throws Refusal {
      for (Shares shares : budgets) {
        if (need(shares) > shares.budget().limit()) {
          throw Refusal.over(shares.budget().name());
        }
      }
      if (full != null) {
        session.diagnostics().slowed("a command", full);
      }
      assert !held.containsKey(session);
      held.put(session, this);
      line.add(this);
      line.setDeadline(this, maxWaitNanos, this::expire);
      countHeld(1);
    }

    @Override
    public boolean tryEnter() {
      if (obstacle() != null) {
        return false;
      }
      try {
        admit();
        leaveLine();
      } catch (Refusal refusal) {
        turnAway(refusal);
      }
      return true;
    }

    private void expire() {
      Limit full = requireNonNull(line.first()).obstacle();
      // Only output is released without the lock, so nothing else can have come free just now.
      turnAway(Refusal.heldInVain(requireNonNullElse(full, Limit.OUTBOUND_BYTES)));
    }

    private void turnAway(Refusal refusal) {
      leaveLine();
      lock.run(() -> operation.resume(() -> operation.refuse(refusal)));
    }

    private void leaveLine() {
      held.remove(session);
      line.remove(this);
      countHeld(-1);
      if (line.isEmpty()) {

        // A map keeps its largest capacity.
        awaited = new HashMap<>();
      }
    }

    private void countHeld(int sign) {
      for (long id : operation.ids) {
        if (id != Entry.NEW) {
          awaited.merge(id, sign, (count, change) -> count + change == 0 ? null : count + change);
        }
      }
      sessions.intake().hold(session, sign * ingressBytes);
      session.flow().setAwaitingAdmission(sign > 0);
    }
  }
}
