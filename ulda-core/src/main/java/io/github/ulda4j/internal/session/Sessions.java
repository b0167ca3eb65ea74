package io.github.ulda4j.internal.session;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.settings.Settings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The open sessions of a server, and the rules by which they share its budgets. */
public final class Sessions {
  /** Eviction frees this much more than it must, since each round looks at every session. */
  private static final int HEADROOM_PERCENT = 1;

  final PipelineLock lock;
  private final Settings settings;
  private final Diagnostics diagnostics;
  private final Budget connections;
  private final Budget assembly;
  private final Budget outbound;
  private final List<Budget> commandBudgets;
  private final long maxCommands;
  private final long maxCommandBytes;
  private final Listener listener;
  private final Runnable relieveAssembly;
  private final Set<Session> open = new LinkedHashSet<>();
  private int opened;

  /** Told, under the lock, about the two steps at the end of a session's life. */
  public interface Listener {
    /** May be called more than once. */
    void ended(Session session);

    void closed(Session session, CloseReason reason);
  }

  public Sessions(
      PipelineLock lock,
      Settings settings,
      Budgets budgets,
      Diagnostics diagnostics,
      Listener listener) {
    this.lock = lock;
    this.settings = settings;
    this.diagnostics = diagnostics;
    this.connections = budgets.get(Limit.CONNECTIONS);
    this.assembly = budgets.get(Limit.ASSEMBLY_BYTES);
    this.outbound = budgets.get(Limit.OUTBOUND_BYTES);
    this.commandBudgets =
        Stream.of(Limit.PENDING_COMMANDS, Limit.INGRESS_BYTES, Limit.QUEUE_SLOTS)
            .map(budgets::get)
            .toList();
    this.maxCommands = settings.limit(Limit.CONNECTION_COMMANDS);
    this.maxCommandBytes = settings.limit(Limit.CONNECTION_INGRESS_BYTES);
    this.listener = listener;
    this.relieveAssembly = () -> evict(assembly, Session::assembly, CloseReason.ASSEMBLY_EVICTED);
  }

  /** Opens a session, if a connection slot is free. */
  public Optional<Session> open(Function<Session, Peer> connect) {
    assert lock.isHeld();
    Reservation slot = connections.tryReserve(1);
    if (slot == null) {
      diagnostics.refused("connection", "Limit." + Limit.CONNECTIONS);
      return Optional.empty();
    }
    Function<Runnable, Outbox> outbox =
        onWritten -> new Outbox(lock.environment(), outbound, settings, onWritten);
    Assembly input = new Assembly(lock.environment(), assembly, relieveAssembly);
    Session session = new Session(this, opened++, slot, outbox, input, connect);
    open.add(session);
    return Optional.of(session);
  }

  public List<Session> all() {
    assert lock.isHeld();
    return List.copyOf(open);
  }

  public boolean isEmpty() {
    assert lock.isHeld();
    return open.isEmpty();
  }

  /**
   * Whether a connection with that much unfinished work should wait before it sends more. Once a
   * shared budget is half used, each connection gets one command at a time, so that those who
   * pipeline are slowed before anyone is refused.
   */
  boolean isSaturated(long commands, long bytes) {
    if (commands == 0) {
      return false;
    }
    boolean saturated = commands >= maxCommands || bytes >= maxCommandBytes;
    for (Budget budget : commandBudgets) {
      saturated |= budget.isHalfFull();
    }
    return saturated;
  }

  void checkOutbound() {
    if (outbound.isOverdrawn()) {
      evict(outbound, Session::outbox, CloseReason.OUTPUT_EVICTED);
    }
  }

  void ended(Session session) {
    listener.ended(session);
  }

  void closed(Session session, CloseReason reason, @Nullable String detail) {
    assert lock.isHeld();
    open.remove(session);
    diagnostics.connectionClosed(reason, detail);
    listener.closed(session, reason);
  }

  private record Holder(Session session, boolean modest, long stalledFor) {}

  /** Closes those who have gone longest without progress, until the budget is within its limit. */
  private void evict(Budget budget, Function<Session, Backlog> backlogOf, CloseReason reason) {
    lock.run(
        () -> {
          if (!budget.isOverdrawn()) {
            return;
          }
          long comfortable = budget.limit() - budget.limit() / 100 * HEADROOM_PERCENT;
          for (Holder holder : byStaleness(backlogOf, budget.limit() / connections.limit())) {
            if (budget.usage().used() <= (holder.modest ? budget.limit() : comfortable)) {
              break;
            }
            holder.session.closeNow(reason, null);
          }
        });
  }

  /**
   * Those within an equal share of the budget come last. A flood can turn the whole budget over
   * between two frames of a small packet, whose sender would then seem the stalest.
   */
  private List<Holder> byStaleness(Function<Session, Backlog> backlogOf, long share) {

    long now = lock.now();
    List<Holder> holders = new ArrayList<>();
    for (Session session : open) {
      Backlog backlog = backlogOf.apply(session);
      if (!backlog.isEmpty()) {
        holders.add(new Holder(session, backlog.bytes() <= share, now - backlog.progressedAt()));
      }
    }
    holders.sort(
        Comparator.comparing(Holder::modest).thenComparingLong(holder -> -holder.stalledFor));
    return holders;
  }
}
