package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import java.security.Principal;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes events to the host's {@link AuditListener}, in order and on one plugin thread at a time.
 * Nothing waits for it: when its budget is full, events are dropped and counted.
 */
public final class AuditQueue {
  private interface Delivery {
    void to(AuditListener listener) throws Exception;
  }

  private record Waiting(Delivery delivery, Reservation reservation) {}

  private record Event(
      String command,
      Access access,
      String outcome,
      @Nullable RefusalReason reason,
      @Nullable Limit limit,
      Instant time)
      implements AuditListener.Event {}

  private record Closed(
      String connectionId,
      @Nullable Principal principal,
      @Nullable String owner,
      CloseReason reason,
      String explanation,
      Instant time)
      implements AuditListener.Closed {}

  private final PipelineContext context;
  private final @Nullable AuditListener listener;
  private final Budget budget;
  private Queue<Waiting> waiting = new ArrayDeque<>();
  private long dropped;
  private boolean delivering;
  private Runnable onIdle = () -> {};

  AuditQueue(PipelineContext context, @Nullable AuditListener listener, Budget budget) {
    this.context = context;
    this.listener = listener;
    this.budget = budget;
  }

  void commandFinished(
      Session session,
      String command,
      Supplier<Access> access,
      String outcome,
      @Nullable Refusal refusal) {
    if (listener != null) {
      Event event =
          new Event(
              command,
              access.get(),
              outcome,
              refusal == null ? null : refusal.reason(),
              refusal == null ? null : refusal.limit(),
              now());
      add(
          onBehalfOf(session, target -> target.commandFinished(event)),
          Math.max(1, event.access.entries().size()));
    }
  }

  public void connectionClosed(Session session, CloseReason reason, String explanation) {
    if (listener != null) {
      Closed event =
          new Closed(
              session.id(), session.principal(), session.owner(), reason, explanation, now());
      add(onBehalfOf(session, target -> target.connectionClosed(event)), 1);
    }
  }

  private static Instant now() {
    return Instant.ofEpochMilli(System.currentTimeMillis());
  }

  /**
   * The result does not refer to the session, which would stay in the heap while the event waits.
   */
  @SuppressWarnings("try") // The scope is there only to be closed.
  private Delivery onBehalfOf(Session session, Delivery delivery) {
    PluginContext hostContext = context.settings.pluginContext();
    if (hostContext == null) {
      return delivery;
    }
    String id = session.id();
    Principal principal = session.principal();
    return target -> {
      try (AutoCloseable scope = hostContext.enter(id, principal)) {
        delivery.to(target);
      }
    };
  }

  public boolean isIdle() {
    return !delivering;
  }

  public void whenIdle(Runnable step) {
    onIdle = step;
  }

  private void add(Delivery delivery, int entries) {
    assert context.lock.isHeld();
    Reservation reservation = budget.tryReserve(entries);
    if (reservation == null) {
      dropped++;
      context.diagnostics.warn("Dropped an audit event: it does not fit Limit.AUDIT_ENTRIES");
    } else {
      queueDropped();
      waiting.add(new Waiting(delivery, reservation));
    }
    if (!delivering) {
      deliverNext();
    }
  }

  private void queueDropped() {
    long count = dropped;
    if (count > 0) {
      dropped = 0;
      waiting.add(
          new Waiting(target -> target.eventsDropped(count), requireNonNull(budget.tryReserve(0))));
    }
  }

  private void deliverNext() {
    queueDropped();
    delivering = !waiting.isEmpty();
    if (!delivering) {
      onIdle.run();
      return;
    }
    Queue<Waiting> run = waiting;
    waiting = new ArrayDeque<>();
    context.lock.offload(
        context.pluginsFor(this),
        () -> deliver(run),
        done -> deliverNext(),
        rejection -> giveUp(run, rejection));
  }

  private boolean deliver(Queue<Waiting> run) {
    for (Waiting next = run.poll(); next != null; next = run.poll()) {
      try {
        next.delivery.to(requireNonNull(listener));
      } catch (Throwable failure) {
        context.diagnostics.failed("The AuditListener", failure);
      }
      next.reservation.release();
    }
    return true;
  }

  /** The executor took no more work. The listener hears of the loss with the next event. */
  private void giveUp(Queue<Waiting> run, Throwable rejection) {
    context.diagnostics.failed("The AuditListener", rejection);
    run.addAll(waiting);
    run.forEach(lost -> lost.reservation.release());
    dropped += run.size();
    waiting.clear();
    delivering = false;
    onIdle.run();
  }
}
