package io.github.ulda4j.internal.session;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.settings.Settings;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The open sessions of a server, and the rules by which they share its budgets. */
public final class Sessions {
  /**
   * This part of the connections is kept for clients that have few. It can be small, since a
   * newcomer that finds no slot displaces a connection of the client with the most.
   */
  private static final int KEPT_CONNECTIONS_PERCENT = 1;

  /** A round of closing frees this much more than it must, since it looks at every session. */
  private static final int HEADROOM_PERCENT = 1;

  final PipelineLock lock;
  final Diagnostics diagnostics;
  final Clients clients;
  final Settings settings;

  /** Begins each connection's ID. It is random, so that IDs differ between servers and runs. */
  final String idPrefix;

  private final Budgets budgets;
  private final Intake intake;
  private final ReplyForecast replies;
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

    void closed(Session session, CloseReason reason, String explanation);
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
    this.budgets = budgets;
    byte[] random = new byte[4];
    lock.environment().randomBytes(random);
    this.idPrefix = HexFormat.of().formatHex(random) + "-";
    this.clients = new Clients(lock, settings);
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
    this.relieveAssembly = () -> lock.run(() -> shrinkAssembly(assembly.limit()));
    this.intake = new Intake(lock, budgets, open, settings.nanos(Timeout.OVERLOAD_WAIT));
    this.replies = new ReplyForecast(lock, outbound, open);
  }

  /** Opens a session, if its client may have a connection slot. */
  public Optional<Session> open(@Nullable InetAddress address, Function<Session, Peer> connect) {
    assert lock.isHeld();
    Client client = clients.at(address);
    Reservation slot = findSlotFor(client) ? connections.tryReserve(1) : null;
    if (slot == null) {
      diagnostics.refused("connection", "Limit." + Limit.CONNECTIONS);
      return Optional.empty();
    }
    Function<Runnable, Outbox> outbox =
        onWritten -> new Outbox(lock.environment(), outbound, settings, onWritten);
    Assembly input = new Assembly(lock.environment(), assembly, relieveAssembly);
    Session session = new Session(this, opened++, client, slot, outbox, input, connect);
    open.add(session);
    clients.join(client, session);
    return Optional.of(session);
  }

  private boolean findSlotFor(Client client) {
    long kept = connections.limit() * KEPT_CONNECTIONS_PERCENT / 100;
    if (connections.free() > (client.connections() < Clients.FEW_CONNECTIONS ? 0 : kept)) {
      return true;
    }
    Optional<Session> displaced = clients.toDisplaceFor(client);
    displaced.ifPresent(session -> session.closeNow(CloseReason.DISPLACED, null));
    return displaced.isPresent();
  }

  public Intake intake() {
    return intake;
  }

  public ReplyForecast replies() {
    return replies;
  }

  public List<Session> all() {
    assert lock.isHeld();
    return List.copyOf(open);
  }

  public boolean isEmpty() {
    assert lock.isHeld();
    return open.isEmpty();
  }

  /** Closes connections until half-received packets and held commands take at most that much. */
  public void shrinkAssembly(long bytes) {
    evict(assembly, bytes, Session::assembly, CloseReason.ASSEMBLY_EVICTED);
  }

  /** Returns the unsent output of all connections, in which a notification counts for each. */
  public long outputBytes() {
    assert lock.isHeld();
    return open.stream().mapToLong(session -> session.outbox().bytes()).sum();
  }

  /** Closes connections until unsent output takes at most that much. */
  public void shrinkOutput(long bytes) {
    evict(outbound, bytes, Session::outbox, CloseReason.OUTPUT_EVICTED);
  }

  /**
   * Whether a connection with that much unfinished work should wait before it sends more. Once a
   * shared budget is half used, each connection gets one command at a time, so that those who
   * pipeline are slowed before anyone's first command is held back.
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

  boolean isOutputHalfFull() {
    return outbound.isHalfFull();
  }

  void checkOutbound() {
    if (outbound.isOverdrawn()) {
      lock.run(() -> shrinkOutput(outbound.limit()));
    }
  }

  void ended(Session session) {
    intake.forget(session);
    listener.ended(session);
  }

  void closed(Session session, CloseReason reason, @Nullable String detail) {
    assert lock.isHeld();
    open.remove(session);
    session.flow().stopPacing();
    clients.leave(session.client(), session);
    String explanation = reason.explanation() + (detail == null ? "" : ": " + detail);
    session.diagnostics().connectionClosed(session.owner(), reason, explanation);
    listener.closed(session, reason, explanation);
  }

  private void evict(
      Budget budget, long limit, Function<Session, Backlog> backlogOf, CloseReason reason) {
    assert lock.isHeld();
    if (budget.used() <= limit) {
      return;
    }
    long target = limit - limit / 100 * HEADROOM_PERCENT;
    long smallBytes = budgets.perConnection(budget.name());
    for (Session session : Backlog.rank(open, backlogOf, smallBytes, lock.now()).inOrder(target)) {
      if (budget.used() > target) {
        session.closeNow(reason, null);
      }
    }
  }
}
