package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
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

  private record Event(Access access, String outcome, Instant time)
      implements AuditListener.Event {}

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

  void commandFinished(Supplier<Access> access, String outcome) {
    if (listener != null) {
      Event event =
          new Event(access.get(), outcome, Instant.ofEpochMilli(System.currentTimeMillis()));
      add(target -> target.commandFinished(event), event.access.entries().size());
    }
  }

  public void connectionClosed(@Nullable Principal principal, CloseReason reason) {
    if (listener != null) {
      add(target -> target.connectionClosed(principal, reason), 1);
    }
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
